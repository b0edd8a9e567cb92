"""What a new user meets: a store of a few items, and then a source unlike all that came before."""

from itertools import count

import pytest

from alertd import Item

CONFIG = """
[sources.wire]
[sources.other]
[users.ana]
email = "ana@example.org"
[users.ana.topics.gold]
query = "gold"
"""
METAL = [
    ("Gold steadies as traders wait", "Spot gold held in thin trade. Dealers said bullion would follow the dollar."),
    ("Bullion funds see inflows", "Investors added eleven tonnes of gold as yields fell, dealers said."),
    ("Miner lifts its gold forecast", "The mine poured 92,000 ounces as ore grades improved."),
    ("Gold falls as the dollar gains", "Spot prices lost one percent an ounce, and traders cut their bets."),
]
MUSIC = [
    ("Debut album goes gold", "The band thanked fans and announced a summer tour."),
    ("Comeback album is certified gold", "Fans streamed the singer's songs a million times before the tour."),
]
UNRELATED = [
    ("Backdoor found in a compression library", "It sat in the release archive, so code review never saw it."),
    ("Mail server update fixes a crash", "A long folded header could crash the parser in the stable release."),
    ("Soil bacteria recover slowly", "Field plots took four seasons to regain their earlier diversity."),
    ("Council approves a new bridge", "Work on the crossing starts in spring and will take two years."),
]


@pytest.fixture
def reader(open_app):
    app, numbers = open_app(CONFIG), count()

    def take(rows, source="wire", relevant=None):
        made = app.ingest([Item(f"https://a.example/{next(numbers)}", *row) for row in rows], source=source)
        for decision in made if relevant is not None else ():
            app.vote("ana", "gold", decision.item_id, relevant=relevant)
        return [decision.verdict for decision in made]

    return take


def test_four_votes_in_a_store_of_seven_items_already_tell(reader):
    reader(UNRELATED[:3])
    reader(METAL[:2], relevant=True)
    reader(MUSIC, relevant=False)
    assert reader([("Live album goes gold", "The band thanked fans and announced a winter tour.")]) in (
        ["ask"],
        ["hold"],
    )
    assert reader(METAL[3:]) == ["alert"]


@pytest.mark.parametrize("reports", [12, 40])  # too few for components, and enough
def test_a_source_unlike_all_before_it_brings_no_flood(reader, reports):
    for day in range(12):
        reader([(f"Wheat report {day} {number}", "Rain.") for number in range(reports)])
        reader([(f"Gold market report, day {day}", f"Spot bullion traded at {2000 + day} an ounce, dealers said.")])
        reader(METAL[day : day + 1], relevant=True)
        reader(MUSIC[day : day + 1], relevant=False)
    assert "alert" not in reader(UNRELATED, source="other")


@pytest.mark.parametrize("stored", [0, 1, 4, 12, 45])
@pytest.mark.parametrize("votes", [1, 3])
@pytest.mark.parametrize("headlines", [False, True])
def test_first_votes_in_a_small_store_bring_nothing_unrelated(reader, news, stored, votes, headlines):
    def rows(pairs):
        return [(title, "" if headlines else text) for title, text in pairs]

    others = [news.item(("games", "food", "space")[number % 3]) for number in range(stored)]
    reader(rows((item.title, item.text) for item in others))
    reader(rows(METAL[:votes]), relevant=True)
    assert reader(rows([*UNRELATED, *((item.title, item.text) for item in news.items(20, "cars"))])) == []
    assert reader(rows(METAL[3:])) == ["alert"]


@pytest.mark.parametrize("stored", [0, 4, 45])
def test_liking_items_that_the_rule_missed_does_not_let_everything_in(jaguar_app, news, verdicts, stored):
    app = jaguar_app()
    app.ingest([*news.items(3, "cats"), *news.items(stored, "games")], "wire")
    for item_id in (1, 2, 3):
        app.vote("ana", "jaguar", item_id, True)
    assert verdicts(app, news.items(10, "food") + news.items(10, "space")) == [None] * 20
    assert verdicts(app, news.items(5, "cats", "jaguar")) == ["alert"] * 5
