import random
from itertools import count

import pytest

from alertd import Item

# Made-up news: each item mixes the words of one subject with words that all subjects share.
SUBJECTS = {
    "cats": "rainforest prey predator habitat cubs spotted wildlife hunting conservation amazon paws sanctuary",
    "cars": "engine sedan dealership horsepower luxury steering gearbox showroom electric mileage chassis tyres",
    "banks": "interest lending deposit mortgage inflation treasury bonds savings credit currency loans governor",
    "games": "goalkeeper league striker stadium referee penalty season coach tournament midfield trophy fans",
    "food": "recipe butter oven garlic flour simmer dessert pastry kitchen spices dough supper",
    "space": "orbit rocket telescope galaxy launch astronaut comet satellite lunar nebula gravity capsule",
}
COMMON = "the said today new report after week people local over first year more about could while".split()  # noqa: SIM905

CONFIG = """
[sources.wire]
[sources.blog]
[users.ana]
email = "ana@example.org"
[users.ana.topics.jaguar]
query = '{query}'
{more}
"""


class Newsroom:
    def __init__(self):
        self._chance, self._numbers = random.Random(0), count()

    def item(self, subject, word=""):
        words = [*self._chance.sample(SUBJECTS[subject].split(), 6), *self._chance.sample(COMMON, 8)]
        self._chance.shuffle(words)
        url = f"https://news.example/{subject}/{next(self._numbers)}"
        return Item(url=url, title=" ".join(words[:4]), text=" ".join([*words[4:], word]).strip())

    def items(self, number, subject, word=""):
        return [self.item(subject, word) for _ in range(number)]

    def day(self, each=4, others=15):
        """Jaguars of both kinds, and news of other things."""
        jaguars = [self.item(subject, "jaguar") for _ in range(each) for subject in ("cats", "cars")]
        return jaguars + [self.item(subject) for _ in range(others) for subject in ("banks", "games", "food", "space")]

    def teach(self, app, wanted="cats", days=3, source="wire", **sizes):
        """Each day, votes on the alerts and the best ask of the topic ana/jaguar."""
        for _ in range(days):
            made = [one for one in app.ingest(self.day(**sizes), source) if (one.user, one.topic) == ("ana", "jaguar")]
            asks = sorted((one for one in made if one.verdict == "ask"), key=lambda one: -one.probability)
            for seen in [one for one in made if one.verdict == "alert"] + asks[:1]:
                app.vote("ana", "jaguar", seen.item_id, f"/{wanted}/" in seen.url)


@pytest.fixture
def news():
    return Newsroom()


@pytest.fixture
def jaguar_app(open_app):
    return lambda more="", query="jaguar": open_app(CONFIG.format(query=query, more=more))


@pytest.fixture
def verdicts():
    """Ingests the items, and gives one topic's verdict on each."""

    def ingest(app, items, topic="jaguar", source="wire"):
        made = {one.url: one.verdict for one in app.ingest(items, source) if one.topic == topic}
        return [made.get(item.url) for item in items]

    return ingest
