import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from alertd.app.explain import explain
from alertd.app.forget import forget, plan_forgetting
from alertd.app.preview import TopicDraft, preview
from alertd.base.errors import UsageError
from alertd.workspace.search import search
from alertd.workspace.source_health import source_health
from tests.support.search_services import NAMES, Result, arxiv_feed

PAGED = ["hacker-news", "arxiv", "europe-pmc", "openalex", "nvd", "github", "searxng"]
DAY = 86400


def many(numbers):
    now = datetime.now(UTC)
    return [Result(n, f"Pump story {n}", date=now - timedelta(seconds=5000 - n)) for n in sorted(numbers, reverse=True)]


@pytest.fixture
def google(stand_in):
    service = stand_in("google-news")
    service.results = [
        Result(1, "Ministers open the purse"),
        Result(2, "Heat pump subsidy doubles", site="post.example"),
    ]
    return service


@pytest.mark.parametrize("name", NAMES)
def test_each_service_brings_its_results_once(desk, stand_in, name):
    service = stand_in(name)
    assert desk.watch('"heat pump" subsidy', service).poll() == [] and desk.stored == []
    service.results = [Result(1, "Heat pump subsidy & more", "The state pays for the pump.")]
    assert desk.poll() == desk.poll() == []
    [stored] = desk.stored
    assert "Heat pump subsidy & more" in f"{stored.item.title} {stored.item.text}"
    assert name in ("google-news", "gdelt") or "The state pays for the pump." in stored.item.text
    assert stored.item.url.startswith("https://") and "bing.com" not in stored.item.url
    assert name == "searxng" or datetime.now(UTC) - stored.item.published < timedelta(days=2)
    assert (stored.item.source, len(desk.alerts())) == (name, 1)


def test_a_result_is_a_rule_hit_everywhere_although_its_headline_does_not_match(desk, google):
    desk.watch('"heat pump" subsidy', google).poll()
    assert google.asked == [{"q": '"heat pump" subsidy when:7d', "hl": "en-US", "gl": "US", "ceid": "US:en"}]
    assert desk.alerts() == ["Heat pump subsidy doubles", "Ministers open the purse"]
    [mail] = desk.mails()
    assert mail.count("found by Google News") == 2 and "gazette.example" in mail and " - Gazette" not in mail
    app, topic = desk.app, desk.app.roster.topic("ana", "t")
    [headline] = [one for one in desk.stored if "purse" in one.item.title]
    assert "(found by Google News)" in explain(app, app.roster.subscription("ana", "t"), headline).text
    assert headline in preview(app, topic.user, TopicDraft(topic.query, "en"), topic).found.items
    assert app.decider.assess(topic, [headline])[0].rule_hit
    app.vote("ana", "t", headline.id, True)
    assert preview(app, topic.user, TopicDraft('"heat pump" grant', "en"), topic).dropped.liked == 0
    assert preview(app, topic.user, TopicDraft('"heat pump" subsidy -purse', "en"), topic).dropped.liked == 1
    assert headline not in preview(app, topic.user, TopicDraft('"heat pump" subsidy', "en")).found.items


def test_votes_thin_out_what_a_service_finds(desk, google):
    def story(number):
        words = "football striker scores goal" if number % 2 else "boiler grant for homes"
        return Result(number, f"{words} in town{number}")

    google.results = list(map(story, range(40)))
    desk.watch('"heat pump"', google).poll()
    for stored in desk.stored:
        desk.app.vote("ana", "t", stored.id, "boiler" in stored.item.title)
    google.results = list(map(story, range(40, 50)))
    desk.poll()
    assert [title for title in desk.alerts() if int(title.rpartition("town")[2]) >= 40] == [
        f"boiler grant for homes in town{number}" for number in range(40, 50, 2)
    ]


@pytest.mark.parametrize(
    ("query", "alerts"),
    [
        ("pump NEAR/2 subsidy", ["Heat pump subsidy doubles"]),
        ("pump subsid*", ["Heat pump subsidy doubles"]),
        ("pump -doubles", ["Ministers open the purse"]),
        ("pump -site:post.example", ["Ministers open the purse"]),
        ("pump site:gazette.example lang:en", ["Ministers open the purse"]),
        ("pump site:post.example/energy -purse", ["Heat pump subsidy doubles"]),
        ("pump lang:de", []),
    ],
)
def test_the_rule_decides_where_the_service_could_not_and_limits_bind_either_way(desk, google, query, alerts):
    desk.watch(query, google).poll()
    assert desk.alerts() == alerts


def test_an_or_becomes_several_requests_and_a_result_of_two_is_one_item(desk, stand_in):
    service = stand_in("hacker-news")
    service.results = [Result(1, "Zig meets Rust"), Result(2, "Nothing of the kind")]
    desk.watch("zig OR rust", service).poll()
    assert sorted(one["query"] for one in service.asked) == ["rust", "zig"]
    assert (len(desk.stored), desk.alerts()) == (2, ["Zig meets Rust"])


def test_one_refused_query_of_several_fails_the_search_but_not_the_others(desk, stand_in):
    service = stand_in("hacker-news")
    service.results = [Result(1, "Rust is out")]
    service.reply = lambda asked: (b"", 400) if asked["query"] == "zig" else service.usual(asked)
    [error] = desk.watch("zig OR rust", service).poll()
    assert "400" in error and desk.alerts() == ["Rust is out"]


def test_a_query_goes_only_to_the_services_that_its_running_topic_names(desk, google, stand_in):
    other = stand_in("gdelt")
    topics = {"ana_a": {"query": "pumps", "search": "google-news"}, "ana_b": {"query": "secret"}}
    topics |= {"bo_c": {"query": "resting", "search": ["gdelt", "google-news"], "paused": True}}
    desk.configure(google.table() + other.table(), **topics).poll()
    assert ([one["q"] for one in google.asked], other.asked) == (["pumps when:7d"], [])


def test_results_are_private_to_the_topics_readers_for_as_long_as_they_read_it(desk, google):
    def seen_by_bo():
        return len(search(desk.app.db, desk.app.roster.user("bo"), "purse", "en").items)

    topic, others = {"query": "pump", "search": ["google-news"]}, {"query": "purse"}
    desk.configure(google.table(), ana_t=topic, ana_u=others, bo_u=others).poll()
    assert (desk.alerts("bo", "u"), desk.alerts("ana", "u"), seen_by_bo()) == ([], [], 0)
    with pytest.raises(UsageError):
        desk.app.vote("bo", "u", desk.stored[0].id, True)
    desk.configure(google.table(), ana_t=topic | {"shared_with": ["bo"]}, bo_f={"follows": "ana/t"})
    assert seen_by_bo() == 1
    desk.configure(google.table(), ana_t={"query": "pump"})
    assert seen_by_bo() == 0


def test_a_shared_topic_does_not_ask_a_service_that_is_closed_to_a_follower(desk, google):
    closed = google.table('headers = { X-Key = "hush" }\nusers = ["ana"]')
    topic = {"query": "pump", "search": ["google-news"], "shared_with": ["bo"]}
    desk.configure(closed, ana_t=topic).poll()
    desk.configure(closed, ana_t=topic, bo_f={"follows": "ana/t"}).poll()
    assert [request.headers["X-Key"] for request in google.requests] == ["hush"]
    assert not search(desk.app.db, desk.app.roster.user("bo"), "purse", "en").items


def test_a_source_that_is_named_like_a_service_gets_none_of_its_results(desk, google):
    desk.watch("pump", google).poll()
    desk.configure("[sources.google-news]", bo_u={"query": "purse"})
    assert not search(desk.app.db, desk.app.roster.user("bo"), "purse", "en").items


def test_equal_requests_are_made_once_at_each_poll(desk, google):
    topics = {f"{user}_{name}": {"query": "pump", "search": ["google-news"]} for user in ("ana", "bo") for name in "tu"}
    topics["bo_u"]["query"] = "pump  lang:en"
    desk.configure(google.table(), **topics).poll()
    google.results.append(Result(3, "A third"))
    desk.poll()
    assert len(google.requests) == 2
    assert all(len(desk.alerts(*path.split("_"))) == 3 for path in topics)
    google.reply = lambda _: (b"", 503)
    assert (len(desk.poll()), len(google.requests)) == (4, 3)


def test_a_topic_that_comes_later_with_the_same_query_has_its_own_first_poll(desk, google):
    topic = {"query": "pump", "search": ["google-news"]}
    desk.configure(google.table(), ana_t=topic).poll()
    desk.configure(google.table(), ana_t=topic, bo_t=topic).app.poller.poll_due()
    assert len(desk.alerts("bo")) == 2


@pytest.mark.parametrize("name", PAGED)
def test_paging_goes_on_until_known_results_are_reached(desk, stand_in, name):
    service = stand_in(name)
    service.results = many(range(120))
    desk.watch("pump", service).poll()
    before, service.results = len(service.requests), many(range(270))
    assert desk.poll() == desk.warnings == []
    assert (len(desk.alerts()), len(service.requests) - before) == (270, 3 if name == "nvd" else 2)


@pytest.mark.parametrize(("name", "kept"), [("arxiv", 200), ("google-news", 100), ("bing-news", 10), ("gdelt", 250)])
def test_the_cap_is_said_when_it_cuts_results_off(desk, stand_in, name, kept, caplog, clock):
    service = stand_in(name)
    service.results = many(range(5))
    desk.watch("pump", service, "paging = { most = 2 }").poll()
    assert desk.warnings == []
    service.results = many(range(300))
    assert desk.poll() == [] and len(desk.alerts()) == kept + 5
    assert "cut off" in desk.warnings[0] and "cut off" in caplog.text
    clock(8 * DAY)
    assert desk.warnings == []


def test_a_poll_that_broke_off_after_one_page_loses_nothing(desk, stand_in):
    service = stand_in("arxiv")
    service.results = many(range(5))
    desk.watch("pump", service).poll()
    service.results = many(range(250))
    service.reply = lambda asked: service.usual(asked) if asked["start"] == "0" else (b"", 503)
    assert desk.poll()
    service.reply = None
    assert desk.poll() == [] and len(desk.alerts()) == 250


def test_a_first_poll_neither_pages_through_nor_alerts_on_old_results(desk, stand_in):
    service, long_ago = stand_in("arxiv"), datetime.now(UTC) - timedelta(days=30)
    service.results = [Result(0, "New pump"), *(Result(n, f"Old pump {n}", date=long_ago) for n in range(1, 300))]
    desk.watch("pump", service).poll()
    assert (len(service.requests), desk.alerts(), desk.warnings) == (1, ["New pump"], [])


def test_the_window_reaches_back_over_a_time_in_which_alertd_was_down(desk, google, clock):
    desk.watch("pump", google).poll()
    for days in (0.04, 11.5, 400):
        clock(days * DAY)
        desk.poll()
    assert [one["q"].split(":")[1] for one in google.asked] == ["7d", "2d", "13d", "90d"]


def test_an_edited_query_starts_a_first_poll_and_mails_nothing_twice(desk, google, clock):
    desk.watch("pump -doubles", google).poll()
    [mail] = desk.mails()
    assert "purse" in mail and "doubles" not in mail
    clock(60)
    google.results += [Result(3, "Fresh"), Result(4, "Stale", date=datetime.now(UTC) - timedelta(days=20))]
    assert len(desk.watch("pump OR boiler", google).app.poller.poll_due()) == 1
    assert desk.alerts() == ["Fresh", "Heat pump subsidy doubles", "Ministers open the purse"]
    clock(3600)
    [mail] = desk.mails()
    assert "Fresh" in mail and "doubles" in mail and "purse" not in mail
    desk.watch("pump", google).poll()
    clock(3600)
    assert desk.mails() == [] and len(desk.stored) == 4


def test_a_new_name_on_a_searchable_list_has_a_first_poll_and_other_lists_are_not_sent(desk, stand_in):
    service = stand_in("arxiv")
    lists = '[lists]\nopen = {{ names = {}, searchable = true }}\nclosed = ["Hush"]'
    desk.watch("list:open -list:closed", service, lists.format('["Acme"]')).poll()
    service.results = [Result(1, "Globex now"), Result(2, "Globex then", date=datetime(2020, 1, 1, tzinfo=UTC))]
    desk.watch("list:open -list:closed", service, lists.format('["Acme", "Globex"]')).poll()
    assert [one["search_query"] for one in service.asked] == ['all:"Acme"', '(all:"Acme" OR all:"Globex")']
    assert desk.alerts() == ["Globex now"]


ARXIV_ERROR = "<entry><id>http://arxiv.org/api/errors#x</id><title>Error</title><summary>bad query</summary></entry>"


@pytest.mark.parametrize(
    ("name", "reply", "cause"),
    [
        ("google-news", "<!DOCTYPE html><html><body>Before you continue</body></html>", "sent a web page, not"),
        ("bing-news", b"", "empty"),
        ("gdelt", "The specified phrase is too short.\n", "The specified phrase is too short."),
        ("gdelt", {"error": "overloaded"}, "overloaded"),
        ("gdelt", {"status": "busy"}, "finds no list"),
        ("hacker-news", {"message": "Invalid syntax", "status": 400}, "Invalid syntax"),
        ("arxiv", arxiv_feed([ARXIV_ERROR], 1), "bad query"),
        ("europe-pmc", {"errCode": 404, "errMsg": "No search criteria"}, "No search criteria"),
        ("europe-pmc", {"version": "6.9"}, "finds no list"),
        ("openalex", {"error": "Invalid query", "message": "Budget used up"}, "Budget used up"),
        ("nvd", (b"", 404), "404"),
        ("github", {"total_count": 0, "incomplete_results": True, "items": []}, "incomplete"),
        ("github", ({"message": "Validation Failed"}, 422), "may not accept this query"),
        ("searxng", {"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]}, "google: CAPTCHA"),
        ("searxng", (b"", 403), "settings.yml"),
    ],
)
def test_an_error_dressed_as_a_result_is_a_failure(desk, stand_in, name, reply, cause):
    service = stand_in(name)
    service.reply = lambda _: reply
    [error] = desk.watch("error", service).poll()
    assert cause in error and desk.stored == []
    assert source_health(desk.app)[0].state == "failing"


@pytest.mark.parametrize(("site", "mails"), [("gazette.example", 0), ("other.example", 1)])
def test_a_short_headline_from_an_aggregator_is_not_mailed_again_with_its_own_link(desk, google, stand_in, site, mails):
    bing = stand_in("bing-news")
    google.results = [Result(1, "Pumps sell out")]
    desk.configure(google.table() + bing.table(), ana_t={"query": "pump", "search": ["google-news", "bing-news"]})
    assert desk.poll() == [] and len(desk.mails()) == 1
    bing.results = [Result(1, "Pumps sell out", "Shops have none left after the cold week.", site)]
    assert desk.poll() == [] and len(desk.mails()) == mails


def test_a_stray_backslash_in_one_title_costs_no_result(desk, stand_in):
    gdelt = stand_in("gdelt")
    gdelt.results = [Result(1, 'A "pump" in C:\\new'), Result(2, "It_s a pump, 50/50")]
    gdelt.reply = lambda asked: json.dumps(gdelt.usual(asked)).replace("It_s", r"It\'s").replace("50/50", r"50\50")
    assert desk.watch("pump", gdelt).poll() == []
    assert desk.alerts() == ['A "pump" in C:\\new', "It's a pump, 50\\50"]


def test_an_engine_that_fails_beside_others_is_a_warning(desk, stand_in):
    service = stand_in("searxng")
    service.results = [Result(1, "A pump")]
    service.reply = lambda asked: service.usual(asked) | {"unresponsive_engines": [["google", "CAPTCHA"]]}
    assert desk.watch("pump", service).poll() == []
    assert (desk.alerts(), desk.warnings) == (["A pump"], ["SearXNG reports: google: CAPTCHA"])


def test_a_key_is_sent_but_never_shown(desk, stand_in, monkeypatch, caplog):
    monkeypatch.setenv("KEY", "hush-123")
    service = stand_in("openalex")
    service.reply = lambda asked: {"error": "Forbidden", "message": f"{asked['api_key']} is no key"}
    [error] = desk.watch("pump", service, 'key = { env = "KEY" }\nusers = ["ana"]').poll()
    assert service.asked[0]["api_key"] == "hush-123"
    assert "is no key" in error and "hush" not in error + caplog.text


def test_a_services_pace_holds_across_topics_and_they_slow_down_evenly(desk, google, clock, cli):
    topics = {
        f"{user}_{word}": {"query": user + word, "search": "google-news"} for user in ("ana", "bo") for word in "xy"
    }
    desk.configure(google.table('pace = "1s"\nevery = "2s"'), **topics).poll()
    assert all(later.at - earlier.at >= 1 for earlier, later in pairwise(google.requests)) and len(google.requests) == 4
    assert [round(one.next_poll - one.last_poll) for one in source_health(desk.app)] == [5] * 4
    assert len(desk.warnings) == 4 and "once in 5 seconds" in desk.warnings[0]
    assert "once in 5 seconds" in cli("check").stderr


def test_a_daily_limit_holds_across_processes(desk, stand_in, cli, clock):
    service = stand_in("openalex")
    desk.watch("pump", service, "daily_limit = 2").poll()
    cli("poll", "openalex")
    assert "used up" in cli("poll", "ana/t", "--json", status=1).stdout and len(service.requests) == 2
    clock(DAY)
    assert desk.poll() == []


def test_a_429_rests_every_search_of_the_service(desk, google):
    google.reply = lambda _: (b"", 429, {"Retry-After": "600"})
    topics = {f"ana_{word}": {"query": word, "search": "google-news"} for word in ("gold", "oil", "tea")}
    assert len(desk.configure(google.table(), **topics).poll()) == 3
    assert len(google.requests) == 1


def test_an_operator_adds_a_service_in_the_config(desk, server):
    url = server.serve("/find", '{"rows": [{"ref": 7, "name": "Memo on boilers"}]}')
    service = f'''[services.intranet]\nurl = "{url}?text={{query}}&lang={{language}}&from={{since:%Y}}"
        syntax = "google"\ntype = "json"\nselect = {{ item = "rows", id = "ref", title = "name" }}'''
    desk.configure(service, ana_t={"query": '"R&D" OR pump', "search": ["intranet"], "sources": []}).poll()
    year = (datetime.now(UTC) - timedelta(days=7)).year
    assert server.requests[0].path == f"/find?text=%28%22R%26D%22%20OR%20pump%29&lang=en&from={year}"
    assert "found by intranet" in desk.mails()[0]


def test_renaming_a_topic_keeps_its_results_and_forgetting_it_erases_them(desk, google):
    desk.watch("pump", google).poll()
    desk.configure(google.table(), ana_new={"query": "pump", "search": "google-news", "was": "t"}).poll()
    assert len(desk.alerts("ana", "new")) == len(desk.stored) == 2
    desk.app.vote("ana", "new", desk.stored[0].id, True)
    desk.configure(google.table())
    forget(desk.app, plan_forgetting(desk.app, "ana/new"))
    assert desk.stored == []
