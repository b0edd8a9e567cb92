"""The editor and the settings, without JavaScript."""

import pytest


def editor(site, visitor):
    return visitor.get(f"/topics/{site.gold.id}").follow("Edit")


def test_a_topic_is_written_previewed_trained_and_created(site, ana):
    page = ana.get("/").follow("New topic").press("Preview", name="metal", query="gold -medal")
    assert len(page.select(".item")) == 4 and "4 stored matches" in page.text
    for name, answer in (("price", "yes"), ("album", "no"), ("mine", "yes"), ("mine", "clear")):
        page = page.press(f"{site.ids[name]}:{answer}")
    page = page.press("Preview", query="gold OR silver")
    assert "2 votes will train" in page.text and "metal" not in site.config.read_text()
    assert "Topic created" in page.press("Create topic").text
    assert site.votes(site.app.roster.topic("ana", "metal")) == {"price": True, "album": False}


def test_an_edit_shows_what_it_adds_and_drops_with_liked_items_first(site, ana):
    page = editor(site, ana).press(f"{site.ids['price']}:yes")
    assert site.votes() == {"price": True}
    page = page.press("Preview", query="silver OR mine")
    titles = page.texts(".title")
    assert titles[0] == "Gold price climbs" and titles[3:] == ["Silver slips", "Gold mine expands"]
    assert "1 added 3 dropped" in page.text and "drops 1 item that you marked relevant" in page.text


def test_saving_changes_one_line_and_keeps_the_comments(site, ana):
    before = site.config.read_text()
    editor(site, ana).press("Save", query='"gold price"')
    assert site.config.read_text() == before.replace('"gold -medal"', "'\"gold price\"'")
    assert site.app.roster.topic("ana", "gold").query == '"gold price"'


def test_options_are_saved_shown_and_taken_out_again(site, ana):
    before = site.config.read_text()
    typed = {"exact": "on", "always": "title:bullion", "group": "desk", "language": "de"}
    editor(site, ana).press("Save", how="days", days=["mon", "thu"], at="07:30", **typed)
    editor(site, ana).press("Save")
    topic = site.app.roster.topic("ana", "gold")
    assert (topic.mode, topic.always, topic.group, topic.language) == ("exact", "title:bullion", "desk", "de")
    assert site.app.roster.subscriptions[topic.id].digest == "mon,thu 07:30"
    editor(site, ana).press("Save", how="", **dict.fromkeys(typed))
    assert site.config.read_text() == before


def test_votes_follow_a_rename(site, ana):
    site.app.vote("ana", "gold", site.ids["price"], True)
    for name in ("précieux métal", "gold", "bullion"):
        assert editor(site, ana).press("Save", name=name).texts("h1") == [name]
        assert site.votes(site.app.roster.topic("ana", name)) == {"price": True}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"query": "gold ("}, "at column"),
        ({"query": "", "exact": "on"}, "needs a query"),
        ({"always": "-medal"}, "Always alert on"),
        ({"name": "gold"}, "already have a topic"),
        ({"name": "a/b"}, "no slash"),
        ({"name": ""}, "1 to 100"),
        ({"group": "x" * 101}, "at most 100"),
        ({"how": "days", "days": None}, "at least one day"),
        ({"how": "daily", "at": "25:00"}, "25:00"),
    ],
)
def test_a_wrong_form_is_explained_and_what_was_typed_is_kept(site, ana, typed, message):
    before, typed = site.config.read_text(), {"name": "new", "query": "silver"} | typed
    page = ana.get("/topics/new").press("Create topic", **typed)
    assert page.status == 400 and message in page.text
    assert page.texts("textarea") == [typed["query"]] and site.config.read_text() == before


def test_a_paused_topic_decides_nothing_until_it_is_resumed(site, ana):
    page = ana.get(f"/topics/{site.gold.id}").press("Pause")
    site.add("during", "Gold during the pause")
    page.press("Resume")
    site.add("after", "Gold after the pause")
    titles = ana.get(f"/topics/{site.gold.id}").texts(".title")
    assert "Gold after the pause" in titles and "Gold during the pause" not in titles


@pytest.mark.parametrize(("erase", "kept"), [(None, {"price": True}), ("on", {})])
def test_deleting_keeps_the_votes_unless_asked_not_to(site, ana, erase, kept):
    site.app.vote("ana", "gold", site.ids["price"], True)
    page = editor(site, ana).follow("Delete").press("Delete topic", erase=erase)
    assert "No topics yet" in page.text
    page.follow("New topic").press("Create topic", name="gold", query="gold")
    assert site.votes(site.app.roster.topic("ana", "gold")) == kept


def test_a_rename_does_not_mix_in_a_deleted_topics_votes(site, ana):
    page = ana.get("/topics/new?query=silver").press(f"{site.ids['silver']}:yes").press("Create topic", name="old")
    page.follow("Edit").follow("Delete").press("Delete topic")
    assert "still holds the votes" in editor(site, ana).press("Save", name="old").text
    assert site.votes() == {}


def test_the_schedule_and_time_zone_can_be_changed(site, ana):
    ana.get("/settings").press("Save", how="daily", at="06:15", timezone="Europe/Sarajevo")
    user = site.app.roster.user("ana")
    assert (user.digest, user.timezone) == ("daily 06:15", "Europe/Sarajevo")
    assert "at 06:15" in ana.get("/").text
    assert "Unknown time zone" in ana.get("/settings").press("Save", timezone="../../etc").text


def test_with_a_read_only_config_editing_is_off_and_voting_is_on(site, ana):
    form, before = editor(site, ana), site.config.read_text()
    site.config.chmod(0o444)
    for url in ("/", "/settings", f"/topics/{site.gold.id}", "/topics/new"):
        assert "Editing is off" in ana.get(url).text
    assert form.press("Save", query="silver").status == 403 and site.config.read_text() == before
    form.press(f"{site.ids['price']}:yes")
    assert site.votes() == {"price": True}


def test_a_config_broken_by_the_operator_is_neither_overwritten_nor_shown(site, ana):
    broken = site.config.read_text().replace("zeppelin OR gold", "zeppelin OR (")
    site.config.write_text(broken)
    page = editor(site, ana).press("Save", query="silver")
    assert "cannot be changed just now" in page.text and "zeppelin" not in page.html
    assert site.config.read_text() == broken


def test_a_suggestion_waits_for_votes_and_then_takes_one_click(site, ana):
    assert "votes" in editor(site, ana).press("Suggest").texts("#suggestions")[0]
    site.train()
    page = editor(site, ana).press("Suggest")
    offered = page.select("[name=suggestion]")[0].attributes["value"]
    page = page.press("Use")
    assert page.texts("textarea") == [offered] and "This edit would drop" in page.text
    page.press("Save")
    assert site.app.roster.topic("ana", "gold").query == offered != "gold -medal"
