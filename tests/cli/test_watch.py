import json
import tomllib

import pytest

from tests.support.search_services import Result

CONFIG = '# my notes\n[users.ana]\nemail = "ana@example.org"\n'


@pytest.fixture
def topics(write_config):
    path = write_config(CONFIG)
    return lambda: tomllib.loads(path.read_text())["users"]["ana"].get("topics", {})


def test_one_command_starts_a_topic_that_finds_news(write_config, cli, stand_in):
    google = stand_in("google-news")
    google.results = [Result(1, "Ministers open the purse")]
    path = write_config(CONFIG + google.table())
    said = cli("watch", '"heat pump" subsidy', "--search", "google-news").stdout
    assert "ana/heat-pump-subsidy" in said and "non-commercial" in said
    assert path.read_text().startswith("# my notes") and not google.requests
    assert "1 new item, 1 decision" in cli("poll").stdout
    assert json.loads(cli("alerts", "--json").stdout)["title"] == "Ministers open the purse"


def test_a_query_in_another_language_asks_that_edition(write_config, cli, stand_in):
    google = stand_in("google-news")
    write_config(CONFIG + google.table())
    assert "unknown language" in cli("watch", "Wärmepumpe", "--language", "xx", status=2).stderr
    cli("watch", "Wärmepumpe", "--language", "de", "--search", "google-news")
    cli("poll")
    assert [asked["ceid"] for asked in google.asked] == ["DE:de"]


def test_watching_a_query_again_adds_services_and_no_topic(topics, cli):
    assert "--search google-news" in cli("watch", "gold -medal").stdout
    for service in ("arxiv", "gdelt", "arxiv"):
        assert "Already watching ana/gold" in cli("watch", "gold  -medal", "--search", service).stdout
    cli("watch", "gold")
    cli("watch", "gold", "--name", "Gold price")
    assert topics() == {
        "gold": {"query": "gold -medal", "search": ["arxiv", "gdelt"]},
        "gold-2": {"query": "gold"},
        "Gold price": {"query": "gold"},
    }
    assert "already has a topic 'gold'" in cli("watch", "silver", "--name", "gold", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["(gold"], "never closed"),
        ([" "], "no words"),
        (["gold", "--search", "google"], "did you mean 'google-news'"),
        (["nano*", "--search", "arxiv"], "arXiv cannot be asked"),
        (["tv $300..$500"], "$300..$500"),
        (["gold", "--name", "a/b"], "no slash"),
        (["gold", "--user", "bo"], "no user 'bo'"),
    ],
)
def test_a_wrong_watch_writes_nothing(topics, cli, arguments, cause):
    assert cause in cli("watch", *arguments, status=2).stderr and topics() == {}


def test_import_offers_search_and_gives_it_to_the_topics_that_a_service_can_take(topics, cli):
    assert "--search google-news" in cli("import", "-", input="gold\n").stdout
    result = cli("import", "-", "--search", "google-news", input="gold\nnano*\noil\n")
    assert [topic.get("search") for topic in topics().values()] == [["google-news"], None, ["google-news"]]
    assert "line 2: Google News cannot be asked" in result.stderr
    assert "no service 'nope'" in cli("import", "-", "--search", "nope", input="tea", status=2).stderr


def test_services_are_listed_with_their_terms(topics, cli):
    rows = [json.loads(line) for line in cli("services", "--json").stdout.splitlines()]
    assert len(rows) == 9 and all(row["terms"] for row in rows)
