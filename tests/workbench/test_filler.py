import pytest

from alertd import Item
from alertd.workbench.suggest import suggest

CONFIG = """
[sources.wire]
[users.ana]
email = "ana@example.org"
language = "{language}"
[users.ana.topics.gold]
query = "gold"
"""


@pytest.mark.parametrize(("language", "filler", "elsewhere"), [("en", "said", ""), ("de", "sagte", "sagte")])
def test_a_word_that_fits_the_votes_but_says_nothing_is_not_suggested(open_app, language, filler, elsewhere):
    app = open_app(CONFIG.format(language=language))
    texts = [f"district{n} {elsewhere}" for n in range(80)]
    texts += [f"gold mine{n} {filler} {'bullion' if n % 6 else ''}" for n in range(12)]
    texts += [f"gold song{n}" for n in range(12)]
    for made in app.ingest([Item(f"https://a.example/{n}", text=text) for n, text in enumerate(texts)], "wire"):
        app.vote("ana", "gold", made.item_id, filler in texts[made.item_id - 1])
    edits = " ".join(one.edit for one in suggest(app, app.roster.topic("ana", "gold")))
    assert "bullion" in edits and filler not in edits
