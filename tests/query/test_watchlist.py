import random

import pytest

from alertd import Item, Matcher, QueryError
from alertd.query.highlight import highlight
from alertd.query.rule import Rule
from alertd.query.watchlist import Watchlist
from tests.query.strategies import STEMS, random_item

LISTS = {
    "vendors": Watchlist("Vendors", ["Jira", "Palo Alto Networks", "Johnson & Johnson", "E*Trade", "NOT OR", "—"]),
    "key outlets": Watchlist("key outlets", ["a.example", "https://b.example/blog/"]),
}


@pytest.mark.parametrize(
    ("query", "yes", "no"),
    [
        ("list:vendors", Item(text="Palo Alto Networks' flaw"), Item(text="networks of Palo Alto")),
        ("LIST:Vendors, flaw", Item(text="E*Trade flaw"), Item(text="Extra trade flaw")),
        ("list:vendors", Item(text="not or"), Item(text="Johnson")),
        ("title:list:vendors", Item(title="Jira"), Item(text="Jira")),
        ("tag:(x OR list:vendors)", Item(tags=["jira"]), Item(text="Jira")),
        ("case:list:vendors", Item(text="Jira"), Item(text="jira")),
        ("flaw -list:vendors", Item(text="a flaw"), Item(text="a Jira flaw")),
        ("list:vendors NEAR/1 flaw", Item(text="Palo Alto Networks has flaws"), Item(text="Jira has no flaw")),
        ("(okta OR list:vendors) NEAR/0 list:vendors", Item(text="Okta, Jira"), Item(text="Jira")),
        ('site:list:"key outlets"', Item(url="https://b.example/blog/1"), Item(url="https://b.example/1")),
        (
            'x -url:list:"key outlets"',
            Item(url="https://c.example/", text="x"),
            Item(url="https://a.example/", text="x"),
        ),
    ],
)
def test_a_list_stands_wherever_a_word_can(query, yes, no):
    rule = Rule(query, "en", LISTS)
    assert Matcher([rule]).match([yes, no]) == [[0], []]
    assert (rule.matches(yes), rule.matches(no)) == (True, False)


@pytest.mark.parametrize("shape", ["{}", "title:{}", "gold -{}", "{} NEAR/1 the", "case:{} OR tag:{}"])
def test_a_list_means_the_or_of_its_names_as_phrases(shape):
    rng = random.Random(shape)
    names = [" ".join(rng.choices(list(STEMS), k=rng.randint(1, 3))) for _ in range(6)]
    rule = Rule(shape.replace("{}", "list:l"), "en", {"l": Watchlist("l", names)})
    spelled = shape.replace("{}", "(" + " OR ".join(f'"{name}"' for name in names) + ")")
    items = [random_item(rng, number) for number in range(200)]
    expected = Matcher([spelled]).match(items)
    assert 0 < expected.count([0]) < len(items)
    assert Matcher([rule]).match(items) == expected
    assert [[0] * rule.matches(item) for item in items] == expected


def test_the_reasons_name_the_entries_that_matched():
    rule = Rule("list:vendors flaw -(list:vendors NEAR/0 jobs)", "en", LISTS)
    item = Item(title="A flaw at PALO ALTO NETWORKS", text="It reaches jira, and Jira's users.")
    assert rule.matched_terms(item) == ["Palo Alto Networks", "Jira", "flaw"]
    assert [text for text, marked in highlight(item.title, rule, field="title") if marked] == [
        "flaw",
        "PALO ALTO NETWORKS",
    ]
    assert rule.reading().startswith("any of the 5 names on the list Vendors and flaw")
    assert Rule("flaw -list:vendors", "en", LISTS).ruled_out_by(item) == "-list:vendors"


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ("list:", "needs the name"),
        ("list:(a OR b)", "needs the name"),
        ("list:vendor", "Did you mean Vendors"),
        ("lists:vendors", "Did you mean list:"),
        ("-list:vendors", "almost everything"),
        ("site:list:vendors", "The list holds “Palo Alto Networks”"),
        ('x NEAR/1 site:list:"key outlets"', "cannot stand beside NEAR"),
    ],
)
def test_a_wrong_use_is_refused(query, problem):
    with pytest.raises(QueryError, match=problem):
        Rule(query, "en", LISTS)
