import tomllib

import pytest

from tests.support.search_services import Result


@pytest.fixture
def google(stand_in):
    service = stand_in("google-news")
    service.results = [Result(1, "Ministers open the <b>purse</b>"), Result(2, "Pump wins a medal")]
    return service


@pytest.fixture
def site(start_site, google, stand_in):
    return start_site(google.table() + stand_in("github").table('headers = { X-Key = "k" }\nusers = ["bob"]'))


def topics(site):
    return tomllib.loads(site.config.read_text())["users"]["ana"]["topics"]


def test_the_editor_offers_the_services_that_are_open_to_the_reader_with_their_terms(site, ana):
    boxes = ana.get("/topics/new").texts("#services label")
    assert "personal, non-commercial" in boxes[0] and boxes[0].startswith("Google News")
    assert not any("GitHub" in box or "SearXNG" in box for box in boxes)
    assert any("GitHub" in box for box in site.visitor("bob").get("/topics/new").texts("#services label"))


def test_the_ticked_services_are_asked_on_a_click_and_not_before(site, ana, google):
    page = ana.get("/topics/new").press("Preview", query="pump -medal", search="google-news")
    assert not google.requests
    page = page.press("Ask the services")
    assert [one["q"] for one in google.asked] == ["pump -medal when:7d"]
    assert page.texts("#answers .title") == ["Ministers open the purse"]
    assert "rules out 1 other result" in page.text and "gazette.example" in page.text
    assert site.app.db.value("SELECT count(*) FROM items") == len(site.ids)
    google.reply = lambda _: (b"", 503)
    assert "answered 503" in page.press("Ask the services").texts("#answers .note")[0]


def test_a_tick_is_saved_and_can_be_taken_back(site, ana):
    page = ana.get("/topics/new").press("Create topic", name="pumps", query="pump", search="google-news")
    assert topics(site)["pumps"] == {"query": "pump", "search": ["google-news"]}
    site.app.poller.poll_due()
    assert "found by Google News" in ana.get(page.url).text and "ana/pumps/google-news" in ana.get("/sources").text
    ana.get(page.url).follow("Edit").press("Save", search=None)
    assert topics(site)["pumps"] == {"query": "pump"}


@pytest.mark.parametrize(
    ("query", "service", "cause"),
    [("nano*", "google-news", "the * in nano*"), ("pump", "github", "open only to"), ("pump", "<x>", "no service")],
)
def test_a_service_that_cannot_be_asked_is_neither_saved_nor_asked(site, ana, server, query, service, cause):
    editor = ana.get(f"/topics/{site.gold.id}/edit")
    assert cause in editor.press("Ask the services", query=query, search=service).text
    refused = editor.press("Save", query=query, search=service)
    assert refused.status == 400 and cause in refused.text
    assert topics(site) == {"gold": {"query": "gold -medal"}} and not server.requests


def test_a_list_stays_searchable_while_a_search_needs_its_names(site, ana):
    ana.get("/lists/edit").press("Create list", name="vendors", names="Acme", searchable="on")
    ana.get("/topics/new").press("Create topic", name="vendors", query="list:vendors", search="google-news")
    refused = ana.get("/lists/edit?list=vendors").press("Save", searchable=None)
    assert refused.status == 400 and "Google News cannot be asked" in refused.text


def test_no_page_shows_another_users_search_or_its_results(site, ana, google):
    site.rewrite('query = "zeppelin OR gold"', 'query = "zeppelin OR gold"\nsearch = ["google-news"]')
    google.results = [Result(1, "Gold for the quokka")]
    site.app.poller.poll_due()
    site.app.sender.send_now()
    assert "quokka" in site.visitor("bob").get("/search?q=gold").text
    item, gold = len(site.ids) + 1, f"/topics/{site.gold.id}"
    pages = ["/", "/sources", "/search?q=gold", f"/why?q={item}", "/topics/new?query=gold", gold, f"{gold}/edit"]
    for html in (ana.get(address).html for address in [*pages, "/metrics", f"/digests/{site.digest_id('ana')}"]):
        assert "quokka" not in html and "zeppelin" not in html


def test_why_says_that_a_result_belongs_to_another_topic(site, ana):
    ana.get("/topics/new").press("Create topic", name="pumps", query="pump", search="google-news")
    site.app.poller.poll_due()
    said = ana.get(f"/why?q={len(site.ids) + 1}").text
    assert "found by Google News" in said and "Another topic asked google-news for it" in said
