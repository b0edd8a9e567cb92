"""Every kind of reader gains from voting, alone or beside others who click differently."""

import random

import pytest

from alertd import Item
from alertd.deciding.silence import read_clicks
from alertd.store.showings import Showing
from tests.support.newsroom import COMMON, SUBJECTS

CONFIG = """
[sources.wire]
[users.ana]
email = "ana@example.org"
[users.ana.topics.jaguar]
query = "jaguar"
shared_with = "everyone"
"""
FOLLOWER = """
[users.{0}]
email = "{0}@example.org"
[users.{0}.topics.jaguar]
follows = "ana/jaguar"
"""
ALL_WORDS = " ".join(SUBJECTS.values()).split()


def blurred_day(chance, day):
    """Makes news whose subjects overlap. The rule finds half of the cats, and as many cars."""
    subjects = ["cats", "cars"] * 10 + ["banks", "games", "food", "space"] * 20
    for number, subject in enumerate(subjects):
        words = chance.sample(SUBJECTS[subject].split(), 3) + chance.sample(ALL_WORDS, 4) + chance.sample(COMMON, 6)
        chance.shuffle(words)
        text = " ".join(words[4:]) + (" jaguar" if number < 10 else "")
        yield Item(f"https://news.example/{subject}/{day}/{number}", " ".join(words[:4]), text)


def voter(says=(True, False), clicks=2, wants="cats", days=range(99)):
    def votes(seen, day, chance):
        tempting = [one for one in seen if (f"/{wants}/" in one.url) in says and day in days]
        return [(one, f"/{wants}/" in one.url) for one in chance.sample(tempting, min(clicks, len(tempting)))]

    return votes


def f1_for_cats(open_app, owner, *followers, days=12):
    """Returns the F1 of all that the owner was shown. The rule's is 0.5."""
    voters = {"ana": owner} | {f"user{number}": one for number, one in enumerate(followers)}
    app = open_app(CONFIG + "".join(FOLLOWER.format(name) for name in list(voters)[1:]))
    news, chance, shown, cast = random.Random(0), random.Random(1), [], 0
    for day in range(days):
        made = app.ingest(list(blurred_day(news, day)), "wire")
        asks = sorted((one for one in made if one.verdict == "ask"), key=lambda one: -one.probability)
        seen = [one for one in made if one.verdict == "alert"] + asks[:1]
        shown += seen
        for name, votes in voters.items():
            for one, relevant in votes(seen, day, chance):
                app.vote(name, "jaguar", one.item_id, relevant)
                cast += 1
    assert app.db.value("SELECT count(*) FROM votes") == cast  # Silence never shows as a vote.
    return 2 * sum("/cats/" in one.url for one in shown) / (len(shown) + 10 * days)


STEADY, NO_ONLY, YES_ONLY = voter(), voter(says=(False,)), voter(says=(True,))


@pytest.mark.parametrize(
    "reader", [STEADY, NO_ONLY, YES_ONLY, voter(days=range(4))], ids=["steady", "no-only", "yes-only", "brief"]
)
def test_every_kind_of_reader_does_better_than_the_rule(open_app, reader):
    assert f1_for_cats(open_app, reader) > 0.55


@pytest.mark.parametrize(
    "team",
    [
        [NO_ONLY, YES_ONLY],
        [STEADY, NO_ONLY, NO_ONLY, NO_ONLY],
        [STEADY, YES_ONLY, YES_ONLY, YES_ONLY],
        [STEADY, STEADY, voter(wants="cars")],
        [voter(clicks=1, days=[number // 2]) for number in range(24)],
    ],
    ids=["opposite habits", "complainers", "praisers", "a dissenter", "one vote each"],
)
def test_readers_who_click_differently_or_disagree_do_not_spoil_a_shared_topic(open_app, team):
    assert f1_for_cats(open_app, *team) > 0.55


def passed_over(days_with_a_vote, days):
    """Returns the days whose unvoted alerts count as seen. A day has ten alerts."""
    shown = [Showing(item_id, item_id // 10, 86400 * (item_id // 10)) for item_id in range(10 * days)]
    voted_at = {10 * day: 86400.0 * day + 60 for day in days_with_a_vote}
    clicks = read_clicks(shown, dict.fromkeys(voted_at, -1), voted_at)
    return {click.item_id // 10 for click in clicks if not click.label}


def test_a_month_away_teaches_nothing():
    present = [*range(5), *range(35, 40)]
    assert passed_over(present, days=70) == set(present)


def test_a_day_without_a_click_between_days_with_one_counts_as_seen():
    assert passed_over([0, 1, 3, 4], days=6) == {0, 1, 2, 3, 4}
