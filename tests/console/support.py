"""Invented cascades that are stories of their own, a client for the API, and steps in a page."""

from random import Random
from string import ascii_lowercase

import requests
from playwright.sync_api import expect

from tests.support import post, spread

TOKEN = "sixteen-letters-or-more"
BRIDGE = "The north bridge has collapsed into the river and the city is hiding it"


def nonsense(seed, words=8):
    rng = Random(seed)
    return " ".join("".join(rng.choices(ascii_lowercase, k=7)) for _ in range(words))


def claim(name, text=None, retweets=10, **fields):
    return [post(name, text=text or nonsense(name), **fields), *spread(retweets, name)[1:]]


def claims(count, prefix="c"):
    return [event for number in range(count) for event in claim(f"{prefix}{number}")]


def row_ids(page, count):
    expect(page.locator("#rows li")).to_have_count(count)
    return page.locator("#rows li").evaluate_all("rows => rows.map((row) => row.dataset.id)")


def expect_open(page, name):
    expect(page.locator("#cascade")).to_have_attribute("data-id", name)
    expect(page.locator("#cascade")).to_be_visible()


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


class Client:
    def __init__(self, url, **headers):
        self.url, self.headers = url, headers

    def get(self, path, **query):
        answer = requests.get(f"{self.url}/api/{path}", query, headers=self.headers)
        assert answer.ok, answer.text
        return answer.json()

    def post(self, path, status=None, **body):
        answer = requests.post(f"{self.url}/api/{path}", json=body, headers=self.headers)
        assert answer.status_code == status if status else answer.ok, answer.text
        return answer.json() if answer.status_code == 200 else answer.text

    def rows(self, **query):
        return self.get("stories", **query)["rows"]

    def ids(self, **query):
        return [row["id"] for row in self.rows(**query)]

    def alerts(self, **query):
        return [row["id"] for row in self.get("alerts", **query)["alerts"]]

    def cascade(self, name):
        return self.get("cascade", id=name)

    def judge(self, name, label, **fields):
        return self.post("verdicts", cascade_id=name, label=label, **fields)

    def status(self):
        return self.post("visit", window="test")

    def labels(self):
        return {row["id"]: row["verdict"]["label"] for row in self.rows(view="judged", limit=1000)}
