import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from alertd import Item
from alertd.base.errors import QueryError, UsageError
from alertd.query.grammar import parse
from alertd.query.rule import Rule
from alertd.query.syntaxes import SYNTAXES
from alertd.query.translation import MOST_REQUESTS, translate
from alertd.query.watchlist import Watchlist

LISTS = {
    "open": Watchlist("open", ["Jira", 'Palo "Alto" OR x'], searchable=True),
    "closed": Watchlist("closed", ["Hush"]),
    "long": Watchlist("long", [f"Vendor {number}" for number in range(200)], searchable=True),
    "huge": Watchlist("huge", [f"Vendor {number}" for number in range(10_000)], searchable=True),
}


def asked(query, syntax):
    return translate(parse(query, LISTS), SYNTAXES[syntax])


@pytest.mark.parametrize(
    ("syntax", "query", "written"),
    [
        ("google", "“heat pump” subsidy | grant NOT boiler", '"heat pump" (subsidy OR grant) -boiler'),
        ("google", "tesla AND recall OR lawsuit", "((tesla recall) OR lawsuit)"),
        ("google", 'gold -(medal OR "gold coast") site:gov', 'gold site:gov -medal -"gold coast"'),
        ("google", "gold -site:(a.example OR b.example) lang:en url:/x/", "gold -site:a.example -site:b.example"),
        ("google", 'C++ node.js AT&T "OR" 文本分类 +oil,', '"C++" "node.js" "AT&T" "OR" 文本分类 oil'),
        ("google", "list:open", '("Jira" OR "Palo Alto OR x")'),
        (
            "arxiv",
            'title:llm author:"Jane Doe" (a OR b) -c',
            'ti:llm AND au:"Jane Doe" AND (all:a OR all:b) ANDNOT all:c',
        ),
        ("europe-pmc", "title:crispr immuno* -mice site:nih.gov", "TITLE:crispr AND immuno* NOT mice"),
        ("boolean", '"heat pump" a OR b -c', '"heat pump" AND (a OR b) NOT c'),
        ("gdelt", '"BMW" recall OR "class action" site:a.example', 'BMW (recall OR "class action") domain:a.example'),
        ("algolia", '"machine learning" rust -crypto', '"machine learning" rust -crypto'),
        ("github", "segfault OR crash -flaky", "(segfault OR crash) NOT flaky"),
        ("plain", "heat pump", "heat pump"),
    ],
)
def test_a_query_that_the_service_can_take_is_sent_whole(syntax, query, written):
    assert asked(query, syntax) == ((written,), True)


@pytest.mark.parametrize(
    ("syntax", "query", "written"),
    [
        ("google", "(apple OR google) NEAR/3 lawsuit", ["(apple OR google) lawsuit"]),
        ("google", "battery nano*", ["battery"]),
        ("google", '"bank of * raises rates"', ['"bank of" "raises rates"']),
        ("google", "title:gold case:WHO author:smith", ["gold WHO"]),
        ("google", "gold -title:medal -(a b) -nano* -case:US", ["gold"]),
        ("google", "gold (oil OR -tea)", ["gold"]),
        ("google", "breach list:closed", ["breach"]),
        ("google", "breach -list:closed", ["breach"]),
        ("google", "breach NEAR/5 (list:closed OR acme)", ["breach"]),
        ("google", "breach list:huge", ["breach"]),
        ("gdelt", "EU tariffs", ["tariffs"]),
        ("gdelt", "tesla AND recall OR lawsuit", ["tesla recall", "lawsuit"]),
        ("algolia", 'a OR b c OR d -"x y"', ["a c", "a d", "b c", "b d"]),
        ("plain", '"heat pump" -boiler', ['"heat pump"']),
        ("words", '"remote code" log4j OR xz', ["remote code log4j", "remote code xz"]),
        ("github", "a OR b OR c OR d OR e OR f OR g", ["(a OR b OR c)", "(d OR e OR f OR g)"]),
        ("github", "x -a -b -c -d -e -f", ["x"]),
    ],
)
def test_any_other_is_asked_more_broadly_or_in_parts(syntax, query, written):
    assert asked(query, syntax) == (tuple(written), False)


def test_a_long_list_is_spread_over_requests_that_fit():
    queries = asked("breach list:long", "google").queries
    assert 1 < len(queries) <= MOST_REQUESTS and max(map(len, queries)) <= SYNTAXES["google"].longest
    assert all("".join(queries).count(f'"{name}"') == 1 for name in LISTS["long"].names)


@pytest.mark.parametrize(
    ("syntax", "query", "cause"),
    [
        ("google", "nano*", "the * in nano*"),
        ("google", "gold OR author:smith", "author:"),
        ("google", "list:closed", "searchable"),
        ("google", "site:list:closed", "searchable"),
        ("google", "list:huge", "does not fit into 32 requests"),
        ("arxiv", "site:a.example", "site:a.example"),
        ("gdelt", "EU", "as short as EU"),
    ],
)
def test_a_query_of_which_nothing_can_be_asked_is_refused_with_the_cause(syntax, query, cause):
    with pytest.raises(UsageError) as refusal:
        asked(query, syntax)
    assert cause in str(refusal.value) and "Hush" not in str(refusal.value)


WORDS = ["gold", "oil", "tea", "corn", "zinc"]
TERMS = st.sampled_from([*WORDS, '"gold oil"', '"tea * zinc"', "title:tea", "cor*", "oil NEAR/1 corn", "lang:de"])
QUERIES = st.recursive(
    TERMS,
    lambda parts: st.tuples(parts, st.sampled_from([" ", " OR ", " -"]), parts).map(lambda p: "({}){}({})".format(*p)),
    max_leaves=8,
)
TEXTS = st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join)
ITEMS = st.builds(Item, title=TEXTS, text=TEXTS, language=st.sampled_from(["de", "en"]))


@settings(max_examples=300)
@given(QUERIES, st.sampled_from(["google", "gdelt", "algolia", "plain", "github"]), st.lists(ITEMS, max_size=8))
def test_a_service_is_never_asked_for_less_and_a_whole_query_never_for_more(query, syntax, items):
    """These syntaxes are parts of alertd's own, so a rule can stand in for the service."""
    try:
        rule, translation = Rule(query, "en"), asked(query, syntax)
    except (QueryError, UsageError):
        reject()
    for item in items:
        found = any(Rule(one, "en").matches(item) for one in translation.queries)
        assert found or not rule.matches(item)
        assert not (translation.whole and found) or rule.matches(item) or rule.ruled_out_by(item)
