from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from rumorwatch.console.access import Address
from rumorwatch.console.embedded import embedded_console
from rumorwatch.console.server import serving
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.policy import Policy
from tests.console.support import Client
from tests.programs import require

expect.set_options(timeout=30_000)

# The page refreshes five times as often, so that the tests wait less.
_HURRY = "const later = setTimeout; setTimeout = (job, ms) => later(job, ms / 5);"


@pytest.fixture
def eager_engine(model):
    """Every cascade alerts at its first check."""
    return Engine(model, Policy(threshold=0))


@pytest.fixture
def console(eager_engine, tmp_path):
    with embedded_console(eager_engine, tmp_path / "state", tmp_path / "verdicts.jsonl") as running:
        yield running


@pytest.fixture
def url(console):
    with serving(console, Address("127.0.0.1", 0)) as address:
        yield address


@pytest.fixture
def api(url):
    return Client(url)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, since Playwright keeps an event loop running in this thread."""
    path = require("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens an address in a browser of its own. No page may fail, or reach another host."""
    errors, hosts = [], set()

    def open_page(address, name=None, **options):
        context = stack.enter_context(browser.new_context(**options))
        context.add_init_script(_HURRY)
        if name:
            context.add_init_script(f"localStorage.setItem('rumorwatch-name', '{name}')")
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("request", lambda request: hosts.add(request.url.split("/")[2].split(":")[0]))
        page.goto(address)
        return page

    with ExitStack() as stack:
        yield open_page
    assert (errors, hosts) == ([], {"127.0.0.1"})
