"""Ana shares gold, and Bo follows it as metal."""

import json
import shutil

import pytest

from alertd.app.forget import forget, plan_forgetting
from alertd.base.errors import ConfigError, UsageError
from alertd.delivery.overview import waiting_alerts
from alertd.store import unsubscribed, votes

SHARED = 'shared_with = ["bo"]'
FOLLOW = '[users.bo.topics.metal]\nfollows = "ana/gold"\n'
PRIVATE = '[sources.letters]\nusers = ["ana"]\n[sources.diary]\nusers = ["bo"]\n[sources.desk]\nusers = ["ana", "bo"]\n'


@pytest.fixture
def team(office, clock):
    office.start(gold=SHARED, more=FOLLOW)
    return office


def sent(office):
    """The subjects that one tick mails, by reader."""
    return {mail.recipients[0].partition("@")[0]: mail.subject for mail in office.tick()}


def teaching(office):
    topic = office.topic("gold")
    cast = votes.teaching(office.app.db, topic.id, topic.hidden_sources)
    return {(office.app.db.value("SELECT name FROM users WHERE id = ?", [v.voter]), v.stored.item.title) for v in cast}


def exported(cli, *options):
    lines = map(json.loads, cli("export", "votes", *options).stdout.splitlines())
    return {(line["user"], line["topic"], line["item"]["title"], line["relevant"]) for line in lines}


def test_a_topic_is_decided_once_and_writes_nothing_for_its_fifty_followers(office):
    crowd = (f'[users.u{n}]\nemail = "u{n}@example.org"\ntopics.g.follows = "ana/gold"' for n in range(50))
    app = office.start(gold='shared_with = "everyone"', more="\n".join(crowd))
    assert len(office.arrive("Gold rises")) == 1
    assert [app.db.value(f"SELECT count(*) FROM {table}") for table in ("decisions", "digest_items")] == [1, 0]
    assert len(app.sender.send_now().delivered) == 51


def test_each_reader_has_their_own_name_schedule_and_sent_before(team, clock):
    team.edit(digest="daily 08:00", more=f'{FOLLOW}[users.ana.topics.now]\nquery = "urgent"\ndigest = "instant"')
    team.arrive("Urgent gold news")
    assert sent(team) == {"ana": "now: Urgent gold news", "bo": "metal: Urgent gold news"}
    team.arrive("Gold rises")
    [mail] = team.tick()
    assert mail.subject == "metal: Gold rises" and "shared by ana" in mail.html
    clock.now += 86400
    [mail] = team.tick()
    assert mail.subject == "gold: Gold rises" and "1 sent before" in mail.text


def test_a_new_follower_gets_what_comes_from_then_on(office):
    office.start(gold=SHARED)
    office.arrive("Gold rose")
    office.edit(more=FOLLOW)
    assert sent(office) == {"ana": "gold: Gold rose"}
    office.arrive("Gold rises")
    assert sent(office) == {"ana": "gold: Gold rises", "bo": "metal: Gold rises"}


@pytest.mark.parametrize(("pausing", "other"), [("ana", "bo"), ("bo", "ana")])
def test_a_pause_is_one_readers_own(team, cli, pausing, other):
    team.arrive("Gold before")
    team.edit(**{"gold": f"{SHARED}\npaused = true"} if pausing == "ana" else {"more": f"{FOLLOW}paused = true"})
    [during] = team.arrive("Gold during")
    assert list(sent(team)) == [other]
    team.edit(gold=SHARED, more=FOLLOW)
    [mail] = team.tick()
    assert "Gold before" in mail.text and "Gold during" not in mail.text
    assert "you had paused" in cli("why", "ana/gold" if pausing == "ana" else "bo/metal", during.item_id).stdout


def test_an_unsubscribe_and_a_vote_are_one_readers_own(team, clock):
    app = team.app
    [decision] = team.arrive("Gold rises")
    app.vote("bo", "metal", decision.item_id, False)
    assert waiting_alerts(app) == {team.topic("gold").id: 1}
    assert list(sent(team)) == ["ana"]
    unsubscribed.add(app.db, app.roster.user("ana").id, clock.now)
    team.decide("Gold falls", "alert")
    assert list(sent(team)) == ["bo"]


def test_everyones_votes_teach_it_each_under_its_voter(team, cli):
    [decision] = team.arrive("Gold rises")
    team.app.vote("ana", "gold", decision.item_id, True)
    team.app.vote("bo", "metal", decision.item_id, False)
    assert teaching(team) == {("ana", "Gold rises"), ("bo", "Gold rises")}
    assert exported(cli) == {("ana", "gold", "Gold rises", True), ("bo", "metal", "Gold rises", False)}
    assert exported(cli, "--user", "bo") == {("bo", "metal", "Gold rises", False)}


def test_a_followers_votes_change_what_the_owner_gets(team):
    team.arrive(*(f"Council {n} meets in district d{n}" for n in range(80)), text="Rain is forecast.")
    for n in range(8):
        for title, text in ((f"Gold price {n}", "Traders bought bullion."), (f"Gold album {n}", "The singer tours.")):
            team.app.vote("bo", "metal", team.arrive(title, text=text)[0].item_id, "price" in title)
    assert team.arrive("Gold album 9", text="The singer tours.")[0].verdict != "alert"
    assert team.arrive("Gold price 9", text="Traders bought bullion.")[0].verdict == "alert"


def test_it_draws_and_learns_only_on_what_all_its_readers_may_see(office, cli):
    office.start(gold=SHARED, more=PRIVATE)
    [secret] = office.arrive("Gold for the quokka", source="letters")
    office.app.vote("ana", "gold", secret.item_id, True)
    office.edit(more=PRIVATE + FOLLOW)
    assert not teaching(office) and not office.arrive("Gold again", source="letters")
    assert "a follower may not see" in cli("why", "ana/gold", secret.item_id + 1).stdout
    assert not office.arrive("Gold diary", source="diary") and office.arrive("Gold desk", source="desk")
    assert ["quokka" in mail.text for mail in sorted(office.tick(), key=lambda mail: mail.recipients)] == [True, False]
    assert "quokka" not in cli("alerts", "bo/metal", "--json").stdout
    office.edit(gold="")
    assert teaching(office) == {("ana", "Gold for the quokka")} and office.arrive("Gold for the deal", source="letters")


@pytest.mark.parametrize("follows", ["ana/oil", "ana/nothing", "nobody/gold", "bo/tea", "bo/metal"])
def test_a_bad_follow_fails_the_check_tells_the_follower_once_and_stops_nothing(office, cli, follows):
    office.start(gold=SHARED, more=FOLLOW.replace("ana/gold", follows))
    assert "users.bo.topics.metal.follows" in cli("check", status=2).stdout
    assert "bo/metal is inactive" in cli("status").stdout
    assert sent(office) == {"bo": "metal: not shared with you"}
    office.start()
    office.arrive("Crude oil falls", "Tea rises")
    assert sent(office) == {"ana": "oil: Crude oil falls", "bo": "tea: Tea rises"}


def test_sharing_with_nobody_known_fails_the_check_and_stops_nothing(office, cli):
    office.start(gold='shared_with = ["bo", "cyy"]', more=FOLLOW)
    assert "there is no user 'cyy'" in cli("check", status=2).stdout
    office.arrive("Gold rises")
    assert len(sent(office)) == 2


def test_a_topic_with_a_list_can_be_followed_only_by_that_lists_users(office):
    lists = '[lists]\nbrands = {{ names = ["Quokka"], users = {} }}'
    office.start(top=lists.format('["ana"]'), gold=f'{SHARED}\nalways = "list:brands"', more=FOLLOW)
    office.arrive("Quokka rises")
    assert sent(office) == {"ana": "gold: Quokka rises", "bo": "metal: not shared with you"}
    office.edit(top=lists.format('"everyone"'))
    office.arrive("Quokka falls")
    assert sent(office)["bo"] == "metal: Quokka falls"


def test_only_the_owner_sets_what_a_topic_matches(team):
    with pytest.raises(UsageError, match="only its owner"):
        team.app.teach("bo", "metal", [team.item("Gold")])
    with pytest.raises(ConfigError, match="query is set by the owner of ana/gold"):
        team.start(more=f'{FOLLOW}query = "silver"')


def test_unsharing_takes_back_queued_mail_and_keeps_the_votes(team, cli, clock):
    team.app.vote("bo", "metal", team.arrive("Gold rose")[0].item_id, True)
    team.smtp.stop()
    team.tick()
    team.edit(gold="")
    team.smtp.start()
    clock.now += 60
    assert sent(team) == {"ana": "gold: Gold rose", "bo": "metal: not shared with you"}
    assert exported(cli) == {("bo", "metal", "Gold rose", True)} and "bullion" not in cli("export", "votes").stdout
    with pytest.raises(UsageError, match="inactive"):
        team.app.vote("bo", "metal", 1, False)
    team.edit(gold=SHARED)
    assert teaching(team) == {("bo", "Gold rose")} and sent(team) == {"bo": "metal: Gold rose"}


@pytest.mark.parametrize(
    ("old", "new", "was"),
    [("topics.gold]", "topics.au]", "gold"), ("users.ana", "users.anna", "ana"), ("users.bo", "users.bob", "bo")],
)
def test_a_follow_outlasts_a_new_name_for_the_topic_or_either_user(team, cli, old, new, was):
    team.app.vote("bo", "metal", team.arrive("Gold rises")[0].item_id, True)
    path, header = team.app.roster.config.path, f"{new.rstrip(']')}]\n"
    path.write_text(path.read_text().replace(old, new).replace(header, f'{header}was = "{was}"\n'))
    assert team.app.reload() and not team.app.roster.refused_follows
    cli("check")
    assert sent(team)["bo"] == "metal: Gold rises" and len(exported(cli)) == 1


@pytest.mark.parametrize(("who", "left"), [("ana", "bo"), ("ana/gold", "bo"), ("bo", "ana"), ("bo/metal", "ana")])
def test_forgetting_one_reader_loses_nobody_elses_votes(team, cli, who, left):
    [decision] = team.arrive("Gold rises")
    team.app.vote("ana", "gold", decision.item_id, True)
    team.app.vote("bo", "metal", decision.item_id, True)
    revision = max(votes.changed_since(team.app.db, 0).values())
    forget(team.app, plan_forgetting(team.app, who))
    team.app.reload()
    assert {line[0] for line in exported(cli)} == {left} and teaching(team) == {(left, "Gold rises")}
    assert team.topic("gold").id in votes.changed_since(team.app.db, revision)
    team.tick()
    team.arrive("Gold rises again")
    assert len(sent(team)) == 2


def test_a_reader_brings_their_votes_into_a_follow_and_out_of_it_but_not_to_another_topic(office):
    own = '[users.bo.topics.metal]\nquery = "gold"'
    office.start(gold=SHARED, oil=SHARED, more=own)
    office.app.vote("bo", "metal", office.arrive("Gold rises")[0].item_id, True)
    assert not teaching(office)
    office.edit(more=FOLLOW)
    assert teaching(office) == {("bo", "Gold rises")}
    office.edit(more=FOLLOW.replace("gold", "oil"))
    assert not votes.teaching(office.app.db, office.topic("oil").id, ())
    office.edit(more=own)
    assert len(votes.teaching(office.app.db, office.app.roster.topic("bo", "metal").id, ())) == 1


def test_exported_votes_bring_a_shared_topic_to_an_empty_server(team, cli, tmp_path, open_app):
    for user, topic in (("bo", "metal"), ("ana", "gold")):
        team.app.vote(user, topic, team.arrive(f"Gold for {user}")[0].item_id, True)
    cli("export", "votes", "-o", tmp_path / "votes.jsonl")
    team.app.close()
    shutil.rmtree(tmp_path / "data")
    team.app = open_app('users.bo.email = "bo@example.org"\nusers.ana.email = "ana@example.org"')
    cli("import", tmp_path / "votes.jsonl")
    team.app.reload()
    assert team.subscription("metal", "bo").topic.path == "ana/gold"
    assert teaching(team) == {("ana", "Gold for ana"), ("bo", "Gold for bo")}
