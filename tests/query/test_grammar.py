import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alertd import Item, Matcher, QueryError
from alertd.query.grammar import DEEPEST, LONGEST, parse
from alertd.query.highlight import snippet
from alertd.query.rule import Rule

PIECES = [
    *"()\"“”-–!|*:/ .,+#&'\n\u200b\0\ud83d猫、éIı",
    *("a", "b ", " OR ", " AND ", "NOT ", " NEAR/2 ", "NEAR/", "AROUND(1)", "title:", "allintitle:", "case:"),
    *("site:", "url:", "lang:", "source:", "tag:", "x.example", "한글", "US", "U.S", "v2", "ʻ", "‘", "’", "Hawai'i"),
]


@pytest.mark.parametrize(
    ("query", "column", "said"),
    [
        ("  ", 1, "no words"),
        ('oil "crude', 5, "never closed"),
        ("(a OR (b c) d", 1, "never closed"),
        ("a) b", 2, "closes nothing"),
        ("a ()", 3, "empty"),
        ("a OR", 3, "OR needs something after"),
        ("a OR AND b", 3, "OR needs something after"),
        ("(AND a)", 2, "AND needs something before"),
        ("a -", 3, "- needs something after"),
        ("a title:", 3, "title: needs something after"),
        ("-spam", 1, "jaguar -car"),
        ("cvss>=9", 5, "cannot compare"),
        ("risk>=high", 5, "cannot compare"),
        ("flaw cvss > 7.5", 11, "cannot compare"),
        ("price≤$100", 6, "cannot compare"),
        ("a OR -b", 6, "almost everything"),
        ("-site:a.example", 1, "almost everything"),
        ("a titel:gold", 3, "Did you mean title:"),
        ("a -titel: gold", 4, "Did you mean title:"),
        ("a filetype:pdf", 3, "The fields are title:"),
        ("a NEAR/x b", 3, "NEAR/3"),
        ("a NEAR b", 3, "NEAR/3"),
        ("a near/3 b", 3, "capitals"),
        ("a NEAR/1001 b", 3, "up to 1000"),
        ("a NEAR/2 -b", 10, "beside NEAR"),
        ("(a b) NEAR/2 c", 1, "beside NEAR"),
        ('"a b"~3', 6, "NEAR/3"),
        ("*", 1, "nano*"),
        ("a *tech", 3, "nano*"),
        ("wom*n", 4, "nano*"),
        ('a "* *"', 3, "nano*"),
        ('"a' + " *" * 33 + '"', 2, "32 stars"),
        ("allintitle:", 1, "allintitle: needs something after"),
        ('a ""', 3, "no word"),
        ("a 🔥", 3, "emoji"),
        ("a lang:german", 8, "lang:de"),
        ("a site:/blog", 8, "site:example.org"),
    ],
)
def test_a_bad_query_is_refused_with_its_column_and_a_hint(query, column, said):
    with pytest.raises(QueryError) as refusal:
        parse(query)
    assert refusal.value.column == column
    assert said in str(refusal.value)


def test_length_and_nesting_have_stated_limits():
    parse("a" * LONGEST)
    parse("(" * DEEPEST + "a" + ")" * DEEPEST)
    with pytest.raises(QueryError, match="longer than 100,000"):
        parse("a" * (LONGEST + 1))
    for query in ("(" * 20_000 + "a" + ")" * 20_000, "a " + "NOT " * 20_000 + "b", "title:" * 10_000 + "a"):
        with pytest.raises(QueryError, match="nests more than 64"):
            parse(query)


def test_the_deepest_query_can_be_matched_and_explained():
    query, item = "(x b OR c AND " * DEEPEST + "a" + ")" * DEEPEST, Item(text="x c a")
    assert Matcher([query]).match([item, Item(text="x c")]) == [[0], []]
    assert Rule(query, "en").matches(item)
    assert Rule(query, "en").reading().count("x") == DEEPEST


@pytest.mark.parametrize(("inner", "outer"), [("OR", "AND"), ("AND", "OR")])
def test_a_query_that_would_explode_in_normal_form_is_matched(inner, outer):
    query = f" {outer} ".join(f"(a{n} {inner} b{n})" for n in range(1500))
    every_a = " ".join(f"a{n}" for n in range(1500))
    items = [Item(text=f"{every_a} b7"), Item(text=every_a.removeprefix("a0 "))]
    assert Matcher([query]).match(items) == [[0], []]


@settings(max_examples=800)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(), st.sampled_from(["en", "tr", "sr"]))
def test_any_string_is_either_refused_with_a_column_or_usable(query, language):
    try:
        rule = Rule(query, language)
    except QueryError as error:
        assert 1 <= error.column <= max(1, len(query))
        assert error.hint in str(error)
        return
    item = Item(url=query, title=query, text=query)
    assert Matcher([rule], language).match([Item(), item]) == [[], [0] * rule.matches(item)]
    assert rule.reading()
    assert "".join(piece for piece, _ in snippet(query, rule, width=10_000)) == " ".join(query.split())
