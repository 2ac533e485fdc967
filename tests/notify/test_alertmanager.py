from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from rumorwatch.core.stories import Flag, Page
from rumorwatch.notify.alertmanager import Alertmanagers
from rumorwatch.notify.firing import Firing


@pytest.fixture
def server():
    """Answers a POST with the status that starts its path, and any GET with 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            running.authorizations.append(self.headers["Authorization"])
            self.send_response(int(self.path[1:4]))
            self.send_header("Location", "/login")
            self.end_headers()

        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.authorizations = []
        Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


@pytest.mark.parametrize(
    ("statuses", "delivered"), [([200], True), ([302], False), ([401], False), ([200, 500], True)]
)
def test_only_an_accepted_post_counts_as_delivery(server, statuses, delivered, caplog):
    urls = ",".join(f"http://me:secret@127.0.0.1:{server.server_port}/{n}" for n in statuses)
    firing = Firing(Page("s", "c", 0, 1, 10, 10, flag=Flag("c", "s", 10)), 0, 1, True)
    assert Alertmanagers(urls, "app", "http://127.0.0.1").deliver([firing]) is delivered
    assert server.authorizations == ["Basic bWU6c2VjcmV0"] * len(statuses)
    assert "secret" not in caplog.text
