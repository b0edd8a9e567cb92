from itertools import product

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from alertd import Item, Matcher, QueryError
from alertd.query.grammar import parse
from alertd.workbench.edits import QueryEdit, edited

ADD, DROP, NEED = (
    QueryEdit("OR", ('"heating oil"',)),
    QueryEdit("NOT", ("medal",)),
    QueryEdit("AND", ("ounce", "title:mine")),
)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("gold OR silver", 'gold OR silver OR "heating oil" -medal'),
        ("tesla recall OR lawsuit", '(tesla recall OR lawsuit) OR "heating oil" -medal'),
        ("site:a.example -olive AND oil", 'oil OR "heating oil" site:a.example -olive -medal'),
        ("title:(crude oil) lang:en", 'title:(crude oil) OR "heating oil" lang:en -medal'),
        ("-olive allintitle:crude oil", '(allintitle:crude oil) OR "heating oil" -olive -medal'),
        ("source:wire", "source:wire -medal"),
    ],
)
def test_an_edit_keeps_the_grouping_and_the_limits(query, expected):
    assert edited(query, [DROP, ADD]) == expected


QUERIES = st.recursive(
    st.sampled_from(["ant", "bee", "cow", "ant NEAR/1 bee"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{} {}", "{} AND {}", "{} OR {}", "({})", "-({})", "title:({})", "allintitle:{}"]),
        inner,
        inner,
    ),
    max_leaves=5,
)
TEXTS = [" ".join(words) for words in product(["", "ant"], ["", "bee"], ["", "cow"])]
ITEMS = [Item(title=title, text=text) for title, text in product(TEXTS, repeat=2)]


@given(QUERIES)
def test_an_edit_changes_nothing_for_items_without_its_terms(query):
    try:
        parse(query)
    except QueryError:
        assume(False)
    matcher = Matcher([query, edited(query, [ADD, DROP]), edited(query, [DROP])])
    assert all(found in ([], [0, 1, 2]) for found in matcher.match(ITEMS))
    with_medal = [Item(title=item.title, text=f"{item.text} medal") for item in ITEMS]
    assert all(found in ([], [0]) for found in matcher.match(with_medal))


def test_a_requirement_narrows_the_old_rule_and_not_what_is_added():
    assert edited("gold OR silver", [NEED]) == "gold OR silver (ounce OR title:mine)"
    assert edited("gold -coin", [ADD, NEED]) == '(gold (ounce OR title:mine)) OR "heating oil" -coin'
