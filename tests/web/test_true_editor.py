"""The editor saves what was changed, and its preview says what will happen."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from alertd import Item
from alertd.app.preview import TopicDraft, preview
from tests.web.test_editing import editor


def gold(site):
    return site.app.roster.topics[site.gold.id]


def titles(page, caption):
    cards = [card for card in page.select("#preview .card") if (one := card.css_first("h2")) and caption in one.text()]
    return [" ".join(title.text().split()) for card in cards for title in card.css(".title")]


def test_a_form_left_open_reverts_nothing_that_it_did_not_change(site, ana):
    stale = editor(site, ana)
    editor(site, ana).press("Save", name="metal", always="title:bullion", query="gold OR silver", how="hourly")
    assert stale.press("Save", group="desk").status == 200
    assert (gold(site).name, gold(site).query, gold(site).always) == ("metal", "gold OR silver", "title:bullion")
    assert (gold(site).group, site.app.roster.subscription("ana", "metal").digest) == ("desk", "hourly")


def test_a_real_conflict_is_shown_and_saving_again_settles_it(site, ana):
    stale = editor(site, ana)
    editor(site, ana).press("Save", query="gold OR silver", always="title:bullion")
    page = stale.press("Preview", query="gold OR copper").press("Save", group="desk")
    assert page.status == 409 and "the query is now “gold OR silver”" in page.text and gold(site).group is None
    page.press("Save")
    assert (gold(site).query, gold(site).always, gold(site).group) == ("gold OR copper", "title:bullion", "desk")


def test_saving_an_untouched_form_leaves_the_operators_spelling(site, ana):
    site.rewrite('"gold -medal"', '"""\ngold\n  -medal\n"""\nalways = """mine\nOR ore"""\ndigest = "daily 8:00"')
    before = site.config.read_text()
    editor(site, ana).press("Save", query="gold\r\n  -medal\r\n")
    assert site.config.read_text() == before


def test_a_double_click_on_create_or_save_succeeds_twice(site, ana):
    for form, button, name in ((ana.get("/topics/new"), "Create topic", "new"), (editor(site, ana), "Save", "other")):
        with ThreadPoolExecutor(2) as clicks:
            pages = [clicks.submit(form.press, button, name=name, query="silver") for _ in range(2)]
        assert [page.result().texts("h1") for page in pages] == [[name]] * 2


def test_a_topic_made_without_a_query_asks_for_examples(site, ana):
    page = ana.get("/topics/new").press("Create topic", name="pumps")
    assert "No examples yet" in page.text and "query" not in site.config.read_text().partition("topics.pumps]")[2][:8]
    assert "No query" in page.follow("Back to the topic").follow("Edit").text


def test_votes_from_an_abandoned_query_do_not_train_the_new_topic(site, ana):
    page = ana.get("/topics/new?query=album").press(f"{site.ids['album']}:yes").press("Preview", query="bullion")
    page = page.press(f"{site.ids['price']}:yes")
    assert "1 vote will train" in page.text and "1 vote on what this query does not match will be left out" in page.text
    page = page.press("Create topic", name="metal")
    assert site.votes(site.app.roster.topic("ana", "metal")) == {"price": True}
    assert "Report card" in page.text and "Precision of alerts" not in page.text


def test_a_vote_stays_in_sight_when_its_item_is_no_longer_among_the_newest(site, ana):
    page = ana.get("/topics/new?query=silver").press(f"{site.ids['silver']}:yes")
    site.add_background()
    assert titles(page.press("Preview", query="silver OR council"), "you voted on") == ["Silver slips"]


def test_a_change_of_language_finds_what_it_drops_behind_what_it_keeps(site, ana):
    site.rewrite("gold -medal", "price")
    rows = [f"Prices, part {n}" for n in range(4)] + [f"A price, part {n}" for n in range(250)]
    site.app.ingest([Item(f"https://a.example/{title}", title) for title in rows], "wire")
    page = editor(site, ana).press("Preview", language="none")
    assert "0 added 4 dropped" in page.text and titles(page, "would drop") == rows[3::-1]


def test_always_counts_in_the_preview(site, ana):
    page = editor(site, ana).press("Preview", always="silver")
    assert "5 stored matches" in page.text and titles(page, "would add") == ["Silver slips"]
    page = page.press("Save").follow("Edit").press("Preview", query="bullion", always="silver OR album")
    assert "0 added 0 dropped" in page.text


def test_a_long_list_of_changes_can_be_opened_to_its_end(site, ana):
    site.app.ingest([Item(f"https://a.example/{n}", f"Copper {n}") for n in range(130)], "wire")
    page = editor(site, ana).press("Preview", query="gold OR copper -medal")
    assert "100+ added" in page.text and len(titles(page, "would add")) == 5
    page = page.press("added:100").press("added:200")
    assert "130 added" in page.text and len(titles(page, "would add")) == 130
    assert len(titles(page.press(f"{site.ids['price']}:yes"), "would add")) == 130


def test_a_suggestion_is_added_to_what_was_typed(site, ana):
    site.train()
    page = editor(site, ana).press("Suggest")
    edit = page.texts("#suggestion-1 code")[0].removeprefix("AND ")
    [query] = page.press("Use", query="gold OR platinum -medal").texts("textarea")
    assert "platinum" in query and edit in query
    assert page.press("Use", query="gold (").texts("textarea") == ["gold ("]


@pytest.mark.parametrize(
    ("before", "after", "kind", "opened"),
    [
        ("jaguar", "jaguar OR orbit", "would add", "added:100"),
        ("jaguar OR orbit", "jaguar", "would drop", "dropped:100"),
        ("jaguar", "jaguar -cubs", "would drop", "dropped:100"),
    ],
)
def test_what_an_edit_would_add_and_drop_is_what_is_then_decided(site, ana, news, before, after, kind, opened):
    site.config.write_text(site.config.read_text() + f'[users.ana.topics.jaguar]\nquery = "{before}"\n')
    news.teach(site.app, others=8)
    page = ana.get(f"/topics/{site.app.roster.topic('ana', 'jaguar').id}/edit")
    page = page.press("Preview", query=after, open=opened)
    [listing] = [card for card in page.select("#preview .card") if kind in card.text()]
    stored = [site.app.item(gold(site).user, int(one.attributes["data-item"])).item for one in listing.css(".item")]
    page.press("Save")
    again = [Item(f"{item.url}/again", item.title, item.text) for item in stored]
    alerts = [one for one in site.app.ingest(again, "wire") if (one.topic, one.verdict) == ("jaguar", "alert")]
    assert len(again) >= 5 and len(alerts) == (len(again) if kind == "would add" else 0)


def test_the_preview_holds_back_what_the_intake_would_and_counts_only_alerts(site, ana):
    site.train()
    with site.app.db.write():
        site.app.db.execute("UPDATE items SET seen_at = seen_at - 86400 * (1 + id % 2)")
        site.app.db.execute("UPDATE items SET spam = 1 WHERE id = ?", [site.ids["mine"]])
    user, draft = site.gold.user, TopicDraft("gold -medal", "en")
    untrained, trained = preview(site.app, user, draft), preview(site.app, user, draft, gold(site))
    alerts = sum(one.verdict == "alert" for one in trained.forecasts.values())
    assert len(trained.found.items) == 12 and 0 < alerts < 11
    assert trained.per_day == pytest.approx(untrained.per_day * alerts / 11, rel=0.01)
    for url in ("/topics/new?query=gold", f"/topics/{site.gold.id}/edit"):
        assert ana.get(url).texts(f"[data-item='{site.ids['mine']}'] .tag") == ["Would be held back as spam"]
