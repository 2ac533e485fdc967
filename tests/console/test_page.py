"""The page, in Chromium."""

from urllib.parse import quote

from playwright.sync_api import expect

from rumorwatch.console.access import Access, Address
from rumorwatch.console.server import serving
from rumorwatch.core.records import Delete, FactCheck, Profile
from rumorwatch.errors import RumorwatchError
from testbed.waiting import wait_for
from tests.console.proxy import tls_proxy
from tests.console.support import BRIDGE, TOKEN, Client, claim, claims, expect_open, press, row_ids
from tests.support import START, post, repost, spread, verdict

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


def test_an_alert_arrives_is_judged_blind_and_is_then_explained(console, url, visit, recordings):
    page = visit(url, "ana")
    expect(page.locator("#list-note")).to_contain_text("Nothing needs a verdict")
    rumor = next(r for r in recordings if r.label == "false" and len(r.events) > 31).until(30)
    console.process(list(rumor.records()))
    console.note_rejection(7, MARKUP)
    expect(page.locator("#text")).to_have_text(rumor.source.text)
    expect(page.locator("#simulated")).to_be_visible()
    expect(page.locator("#graph .node.late")).to_have_count(30)
    expect(page.locator("#evidence, #standing")).to_have_text(["", ""])

    page.get_by_label("Note").fill("Seen 2 photos")
    page.get_by_label("Source link").fill("https://desk.example/1")
    press(page, ["Enter", "2"])
    expect(page.locator("#verdict-note")).to_have_text("Recorded: Unverified")
    expect(page.locator("#standing")).to_have_text("The dataset's label: False rumor")
    expect(page.locator("#history li")).to_contain_text(["Seen 2 photos"])
    expect(page.locator("#history a")).to_have_attribute("href", "https://desk.example/1")
    expect(page.locator("#evidence")).to_contain_text("It alerted at 10 retweets")
    expect(page.locator("#evidence circle")).to_have_count(3)
    expect(page.locator("#totals dd")).to_have_text(["1", "100%21–100%", "no sample"])  # noqa: RUF001

    press(page, ["n", "End", "!", "Enter"])
    expect(page.locator("#history li")).to_contain_text(["Seen 2 photos!", "replaced"])

    page.get_by_role("button", name="1 row skipped").click()
    expect(page.locator("#rejected-rows")).to_have_text(f"Line 7: {MARKUP}")
    press(page, ["Escape"])
    page.get_by_role("button", name="Model").click()
    page.get_by_role("button", name="Teach it").click()
    expect(page.locator("#lesson")).to_contain_text("It learned from 1 verdict, and is now at work")
    expect(page.locator("#lesson td:first-child")).to_have_text(["Before", "After"])
    page.get_by_role("button", name="Go back").click()
    expect(page.locator("#lesson")).to_have_text("The previous model is at work again.")


def test_text_is_whole_and_stays_text_until_it_is_deleted(console, url, visit):
    name, links = f"a/b?c=1&d+e#{MARKUP}", ["javascript:alert(1)", "https://news.example/a"]
    author = {
        "handle": MARKUP,
        "profile": Profile(followers=4321),
        "url": "https://posts.example/1",
    }
    source = post(name, text=f"{MARKUP} Q&amp;A", links=links, **author)
    replies = [repost(n, name, kind="reply", text=f"{'long ' * 200}{MARKUP}") for n in range(30)]
    doubt = repost(30, name, kind="reply", text="Is this true?")
    console.process([*claim("other"), source, *replies, doubt, *spread(70, name)[31:]])
    page = visit(f"{url}/#cascade={quote(name, safe='')}")
    expect(page.locator("#text")).to_have_text(f"{MARKUP} Q&A")
    expect(page.locator("#replies p")).to_have_text([doubt.text, *(each.text for each in replies)])
    expect(page.locator("#replies-note")).to_contain_text("from the first 50 retweets")
    expect(page.locator("#byline")).to_contain_text(f"@{MARKUP}Sep 13, 2020")
    expect(page.locator("#byline a")).to_have_attribute("href", source.url)
    expect(page.locator("#links li")).to_have_text(links)
    expect(page.locator("#links a")).to_have_text(links[1:])
    expect(page.locator("#rows")).to_contain_text(MARKUP)
    expect(page.locator("#rows")).not_to_contain_text("an hour")
    expect(page.locator("nav img, main img, b")).to_have_count(0)

    console.process([Delete(name, source.id, START), Delete(name, doubt.id, START)])
    expect(page.locator("#text")).to_contain_text("deleted")
    expect(page.locator("#replies li")).to_have_count(30)
    expect(page.locator("body")).not_to_contain_text("Q&A")
    expect(page.locator("#byline")).not_to_contain_text("followers")


def test_the_list_holds_still_under_the_keys(console, api, visit):
    console.process(claims(60))
    page = visit(api.url)
    ids = row_ids(page, 50)
    expect_open(page, ids[0])
    press(page, "1j")
    console.process(claim("urgent", retweets=900))
    expect(page.locator("#fresh")).to_be_visible()
    press(page, "k")
    expect_open(page, ids[0])
    press(page, "4j2")
    expect(page.locator("#verdict-note")).to_have_text("Recorded: Unverified")
    wait_for(lambda: page.title() and api.labels().get(ids[0]) == "non-rumor", "the correction")
    press(page, "ju")
    expect_open(page, ids[1])
    expect(page.locator("#history")).to_contain_text("undone")
    assert (api.labels(), row_ids(page, 50)) == ({ids[0]: "non-rumor"}, ids)

    page.locator("#rows a").last.click()
    expect(page.locator("#graph svg")).to_be_visible()
    page.locator("#reader").evaluate("reader => reader.scrollTop = 200")
    press(page, "j")
    expect_open(page, row_ids(page, 61)[50])
    expect(page.locator("#graph svg")).to_be_visible()
    assert page.locator("#reader").evaluate("reader => reader.scrollTop") == 0

    page.get_by_label("Order").focus()
    page.get_by_label("Order").select_option("size")
    expect_open(page, (by_size := api.ids(order="size"))[0])
    press(page, "j")
    expect_open(page, by_size[1])
    press(page, "/c12")
    assert row_ids(page, 1) == ["c12"]
    page.reload()
    expect_open(page, "c12")
    press(page, ["/", "Enter", "3"])
    expect(page.locator("#verdict-note")).to_have_text("Recorded: True rumor")
    assert api.labels() == {ids[0]: "non-rumor", "c12": "true"}, "digits in a search judge nothing"
    page.go_back()
    expect_open(page, by_size[1])
    expect(page.get_by_label("Order")).to_have_value("size")


def test_no_verdict_is_lost_while_saves_fail_and_cascades_are_slow(
    console, api, visit, monkeypatch
):
    def refuse(_records):
        raise RumorwatchError("Kafka is away")

    console.process(claims(6))
    page = visit(api.url)
    ids = row_ids(page, 6)
    expect_open(page, ids[0])
    page.route("**/api/cascade?*", lambda _route: None)
    with monkeypatch.context() as patch:
        patch.setattr(console, "send", refuse)
        press(page, "1j2j3j4j1j2")
        expect(page.locator("#notices")).to_contain_text(
            "6 verdicts not recorded yet. Kafka is away"
        )
        page.reload()
        expect(page.locator("#notices")).to_contain_text("6 verdicts not recorded yet")
        assert api.labels() == {}
    expect(page.locator("#notices li")).to_have_count(0)
    labels = ["false", "unverified", "true", "non-rumor", "false", "unverified"]
    assert api.labels() == dict(zip(ids, labels, strict=True))
    assert api.status()["rumor"]["sampled"] + api.status()["harmless"]["sampled"] > 0

    page.evaluate("AbortSignal.timeout = AbortSignal.timeout.bind(AbortSignal, 200), null")
    page.route("**/api/visit", lambda _route: None)  # The console hangs.
    expect(page.locator("#activity")).to_have_text("The console is not answering")


def test_one_verdict_serves_a_story_which_can_be_reshaped(console, api, visit):
    check = FactCheck("f", BRIDGE, "true", START, publisher="Desk", url="https://desk.example/f")
    copies = [event for name in "abc" for event in claim(name, BRIDGE)]
    console.process([check, *copies, *claim("apart", "Ferries will stop running on Sunday")])
    page = visit(f"{api.url}/#cascade=a")
    expect(page.locator("#story-title")).to_have_text("3 posts in this story")
    expect(page.locator("#reach-note")).to_have_text("30 retweets")
    expect(page.locator("#fact-checks a")).to_have_attribute("href", check.url)
    page.locator("#members [data-id=c]").get_by_role("button", name="Remove").click()
    expect(page.locator("#story-title")).to_have_text("2 posts in this story")
    page.get_by_role("button", name="Merge with").click()
    page.locator("#merge-search").fill("ferries")
    expect(page.locator("#candidates li")).to_have_count(1)
    page.locator("#candidates button").click()
    expect(page.locator("#members [data-id=apart]")).to_be_visible()

    press(page, "1")
    expect(page.locator("#members [data-id=b] .badge")).to_have_text("False rumor, inherited")
    assert api.status()["counts"]["queue"] == 1, "the one that was removed"
    page.locator("#members [data-id=apart]").get_by_role("button", name="Confirm").click()
    expect(page.locator("#members [data-id=apart] .badge")).to_have_text("False rumor")
    console.process(spread(15, "b")[11:])
    page.get_by_role("button", name="Back").click()
    expect(page.locator("#standing")).to_contain_text("Inherited: False rumor")

    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 3
    page.get_by_role("button", name="Beat").click()
    page.get_by_label("Keywords").fill("ferries")
    page.locator("#beat").get_by_role("button", name="Save").click()
    expect(page.locator("#list-note")).to_have_text("No debunked claim is back.")
    assert api.ids() == []


def test_on_a_phone_a_tap_opens_the_story_and_there_is_a_next(console, url, visit):
    console.process([*claims(12), verdict("true", "unseen")])
    page = visit(url, viewport={"width": 390, "height": 750}, has_touch=True, is_mobile=True)
    ids = row_ids(page, 12)
    page.locator("#rows a").nth(10).tap()
    for part in ("#text", "#verdicts > :last-child", "#next"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Not a rumor").tap()
    page.get_by_role("button", name="Next").tap()
    expect_open(page, ids[11])
    page.go_back()
    expect(page.locator("#rows .badge")).to_have_text(["Not a rumor"])
    expect(page.locator("#rows")).to_be_visible()


def test_behind_a_tls_proxy_people_sign_in_and_out(console, visit, tmp_path):
    console.process(claims(2))
    access = Access(TOKEN, {f"ana-{TOKEN}": "ana"}, "X-User")
    signed_in = {"Authorization": f"Bearer {TOKEN}", "X-User": "ben"}
    with serving(console, Address("127.0.0.1", 0, access)) as url:
        with tls_proxy(url, tmp_path, signed_in) as address:
            page = visit(f"{address}#cascade=c0", ignore_https_errors=True)
            expect_open(page, "c0")
            press(page, "1")
            expect(page.locator("#history")).to_contain_text("ben")
        expect(page.locator("#activity")).to_have_text("The console is not answering")

        with tls_proxy(url, tmp_path) as address:
            page = visit(f"{address}#cascade=c1", "claimed", ignore_https_errors=True)
            page.locator("#token").fill("wrong")
            press(page, ["Enter"])
            expect(page.locator("#token-note")).to_have_text("That token was refused.")
            page.locator("#token").fill(f"ana-{TOKEN}")
            press(page, ["Enter"])
            page.get_by_role("button", name="Unverified").click()
            expect(page.locator("#history")).to_contain_text("ana")
            page.get_by_role("button", name="ana").click()
            page.get_by_role("button", name="Sign out").click()
            expect(page.locator("#token")).to_be_visible()
            expect(page.locator("#rows li")).to_have_count(0)
        assert Client(url, **signed_in).labels() == {"c0": "false", "c1": "unverified"}
