from msgspec.structs import replace

from rumorwatch.core.stories import Page
from rumorwatch.notify.firing import FiringPages

HOUR = 3600
PAGE = Page("story", "c", raised=100, size=1, retweets=10, speed=10)


def deliver(pages, now, refresh=False):
    due = pages.due(now, refresh)
    pages.delivered(due, now)
    return [(firing.starts, firing.ends, firing.page.verdict) for firing in due]


def test_a_page_is_repeated_until_its_time_is_up():
    pages = FiringPages(HOUR, 20)
    pages.add(PAGE, is_new=True)
    assert pages.due(101, refresh=False) == pages.due(102, refresh=False) != [], "until delivered"
    assert deliver(pages, 103) == [(100, 100 + HOUR, None)]
    assert deliver(pages, 104) == []
    assert deliver(pages, HOUR, refresh=True) == [(100, 100 + HOUR, None)]
    deliver(pages, 2 * HOUR, refresh=True)
    assert len(pages) == 0


def test_a_verdict_ends_it_whether_or_not_it_was_delivered():
    for was_delivered in (False, True):
        pages = FiringPages(HOUR, 20)
        pages.add(PAGE, is_new=True)
        if was_delivered:
            deliver(pages, 101)
        pages.add(replace(PAGE, ended=200, verdict="true"), is_new=True)
        assert deliver(pages, 201) == [(100, 200, "true")]
        assert deliver(pages, 202, refresh=True) == []


def test_a_page_that_outlasted_an_outage_is_still_heard():
    pages = FiringPages(HOUR, 20)
    pages.add(replace(PAGE, raised=0), is_new=True)
    assert deliver(pages, 5 * HOUR) == [(0, 5 * HOUR + 600, None)]


def test_a_backlog_from_under_a_higher_limit_keeps_to_this_one():
    pages = FiringPages(HOUR, 2)
    for number, hours in enumerate([0, 1, 2, 25]):
        pages.add(replace(PAGE, cascade_id=str(number), raised=hours * HOUR), is_new=True)
    assert {firing.page.cascade_id for firing in pages.due(25 * HOUR, False)} == {"0", "1", "3"}
