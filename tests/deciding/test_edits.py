"""An edit of a voted topic's query means what it says."""


def test_what_an_edit_adds_alerts_like_a_new_rule(jaguar_app, news, verdicts):
    news.teach(jaguar_app())
    widened = jaguar_app(query="jaguar OR sugar")
    for _ in range(2):
        assert verdicts(widened, news.items(10, "food", "sugar")) == ["alert"] * 10
        news.teach(widened, days=1)
    assert "alert" not in verdicts(widened, news.items(5, "cars", "jaguar"))


def test_one_vote_on_what_was_added_does_not_hold_back_the_rest(jaguar_app, news, verdicts):
    news.teach(jaguar_app())
    widened = jaguar_app(query="jaguar OR sugar")
    made = widened.ingest(news.items(6, "food", "sugar") + news.items(1, "banks", "sugar"), "wire")
    widened.vote("ana", "jaguar", made[-1].item_id, False)
    assert verdicts(widened, news.items(10, "food", "sugar")) == ["alert"] * 10


def test_votes_teach_what_was_added_too(jaguar_app, news, verdicts):
    news.teach(jaguar_app())
    widened = jaguar_app(query="jaguar OR sugar")
    for one in widened.ingest(news.items(8, "food", "sugar") + news.items(8, "banks", "sugar"), "wire"):
        widened.vote("ana", "jaguar", one.item_id, "/food/" in one.url)
    later = verdicts(widened, news.items(5, "food", "sugar") + news.items(5, "banks", "sugar"))
    assert later[:5] == ["alert"] * 5
    assert "alert" not in later[5:]


def test_what_an_edit_drops_comes_back_only_if_the_reader_liked_it(jaguar_app, news, verdicts):
    wide = jaguar_app(query="jaguar OR puma")
    news.teach(wide)
    [puma] = wide.ingest(news.items(1, "cats", "puma"), "wire")
    narrowed = jaguar_app()
    assert verdicts(narrowed, news.items(5, "cats", "puma")) == [None] * 5
    narrowed.vote("ana", "jaguar", puma.item_id, True)
    assert verdicts(narrowed, news.items(5, "cats", "puma")).count("alert") >= 4
