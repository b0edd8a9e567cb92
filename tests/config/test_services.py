import pytest

from tests.support.search_services import Result

USERS = '[users.ana]\nemail = "ana@example.org"\n[users.bo]\nemail = "bo@example.org"\n[users.ana.topics.t]\n'
OWN = '[services.own]\nurl = "http://127.0.0.1:1/?q={query}'
ASKS_OWN = 'query = "gold"\nsearch = ["own"]'


@pytest.mark.parametrize(
    ("services", "topic", "key", "cause"),
    [
        ("", 'query = "gold"\nsearch = ["google"]', "t.search", "did you mean 'google-news'"),
        ("", 'query = "gold"\nsearch = ["searxng"]', "t.search", "needs your instance"),
        ("", 'search = ["arxiv"]', "t.search", "without a query"),
        ("", 'query = "nano*"\nsearch = ["arxiv"]', "t.search", "arXiv cannot be asked this query"),
        ("", 'query = "gold source:wire"\nsearch = ["arxiv"]', "t.search", "source:wire would rule out all"),
        ("", 'query = "gold lang:de"\nsearch = ["gdelt"]', "t.search", "lang:de would rule out all"),
        ('[lists]\nx = ["Acme"]', 'query = "list:x"\nsearch = ["arxiv"]', "t.search", "`searchable`"),
        (f'{OWN}"\nheaders = {{ X-Key = "k" }}', ASKS_OWN, "t.search", "open only to its `users`"),
        (f'{OWN}&api_key=k"', ASKS_OWN, "t.search", "open only to its `users`"),
        (f'{OWN}"\nusers = ["bo"]', ASKS_OWN, "t.search", "do not include 'ana'"),
        (f'{OWN}"\nusers = ["cy"]', "", "services.own.users", "no user 'cy'"),
        (f'{OWN}"\nsyntax = "gogle"', "", "services.own.syntax", "did you mean 'google'"),
        (f'{OWN}&x={{qeury}}"', "", "services.own", "there is no {qeury}"),
        (f'{OWN}"\nkey = "k"', "", "services.own", "no {key}"),
        ('[services.own]\nurl = "http://127.0.0.1:1/"', "", "services.own", "{query}"),
        ('[services.own]\nurl = "http://{query}/"', "", "services.own", "after the host"),
        ('[services.own]\nurl = "feed.xml?{query}"', "", "services.own", "url must be"),
        ('[services.nvd]\nselect = { item = "a[" }', "", "services.nvd.select.item", "JMESPath"),
        ("[services.nvd]\npaging = { mots = 2 }", "", "services.nvd.paging.mots", "'most'"),
    ],
)
def test_check_refuses_a_wrong_search_with_its_key_and_the_cause(write_config, cli, services, topic, key, cause):
    write_config(f"{services}\n{USERS}{topic}")
    error = cli("check", status=2).stderr
    assert f"{key}: " in error and cause in error


def test_a_running_config_is_kept_when_a_known_query_gets_a_service_that_cannot_take_it(open_app, write_config):
    app = open_app(f'{USERS}query = "nano*"\nsearch = ["europe-pmc"]')
    write_config(f'{USERS}query = "nano*"\nsearch = ["europe-pmc", "arxiv"]')
    assert not app.reload() and "arXiv cannot be asked" in str(app.config_error)


def test_check_online_asks_each_service_once_and_stores_nothing(desk, stand_in, cli):
    arxiv, gdelt, unused = map(stand_in, ("arxiv", "gdelt", "nvd"))
    arxiv.results, gdelt.reply = [Result(1, "Gold")], lambda _: "Please limit requests"
    topics = {f"ana_{word}": {"query": word, "search": ["arxiv", "gdelt"]} for word in ("gold", "silver")}
    desk.configure(arxiv.table() + gdelt.table() + unused.table(), **topics)
    assert cli("check").stderr == "" and not arxiv.requests
    said = cli("check", "--online", status=1).stdout
    assert "ok     service arxiv: 1 result" in said and "ok     service nvd: 0 results" in said
    assert "FAILED service gdelt: the service says: Please limit requests" in said
    assert (len(arxiv.requests), unused.asked[0]["keywordSearch"], desk.stored) == (1, "test", [])


def test_an_overriding_url_keeps_its_own_parameters_and_the_paging(desk, stand_in):
    google, arxiv = stand_in("google-news"), stand_in("arxiv")
    google.url += "?q={query}&gl=AT"
    arxiv.url += "?search_query={query}&start=7&max_results=1"
    arxiv.results = [Result(1, "Gold"), Result(2, "Silver")]
    topic = {"query": "gold", "search": ["google-news", "arxiv"], "language": "de"}
    desk.configure(google.table() + arxiv.table(), ana_t=topic).poll()
    assert google.asked == [{"q": "gold when:7d", "gl": "AT", "hl": "de", "ceid": "DE:de"}]
    assert [(one["start"], one["max_results"]) for one in arxiv.asked] == [("0", "1"), ("1", "1")]
