"""Bob shares zeppelins, and Ana follows it."""

import re
import tomllib

import pytest

from alertd import Item
from alertd.store import atom_feeds


@pytest.fixture
def bob(site):
    return site.visitor("bob")


def share(site, bob, **fields):
    return bob.get(f"/topics/{site.zeppelins.id}").follow("Share").press("Save", **fields)


@pytest.fixture
def followed(site, ana, bob):
    """Ana's page of the topic."""
    share(site, bob, who="some", names="ana")
    return ana.get("/").press("Follow")


def entries(site, user):
    return tomllib.loads(site.config.read_text())["users"][user]["topics"]


@pytest.mark.parametrize("typed", ["ana", " Ana, ", "@ana; bob", "ANA@example.org\r\n", '"A, Ana" <ana@example.org>'])
def test_a_colleague_is_named_as_people_type_it(site, bob, typed):
    assert share(site, bob, who="some", names=typed).status == 200
    assert entries(site, "bob")["zeppelins"]["shared_with"] == ["ana"]


@pytest.mark.parametrize(("typed", "problem"), [("ana, anna", "has the name or address “anna”"), ("", "at least one")])
def test_a_name_that_is_nobodys_is_refused(site, bob, typed, problem):
    page = share(site, bob, who="some", names=typed)
    assert page.status == 400 and problem in page.text and "shared_with" not in entries(site, "bob")["zeppelins"]


def test_a_form_left_open_does_not_undo_a_newer_choice(site, bob):
    stale = bob.get(f"/topics/{site.zeppelins.id}/sharing")
    share(site, bob, who="everyone")
    assert stale.press("Save").status == 200
    assert stale.press("Save", who="some", names="ana").status == 409
    assert entries(site, "bob")["zeppelins"]["shared_with"] == "everyone"


def test_a_topic_is_followed_once_and_only_if_it_is_shared(site, ana, bob):
    fields = {"form_token": ana.form_token, "topic": site.zeppelins.id}
    assert ana.post("/follow", fields).status == 409 and "Shared with you" not in ana.get("/").text
    share(site, bob, who="everyone")
    site.rewrite("[users.ana.topics.gold]", '[users.ana.topics.zeppelins]\nwas = "gold"')
    assert ana.post("/follow", fields).url == ana.post("/follow", fields).url
    assert entries(site, "ana")["zeppelins 2"] == {"follows": "bob/zeppelins"} and len(entries(site, "ana")) == 2


def test_a_follower_reads_votes_and_sets_only_their_own_keys(site, ana, bob, followed):
    assert "shared by bob" in followed.text and "Gold price climbs" in followed.text
    path = followed.url.partition("?")[0]
    followed.press(f"{site.ids['price']}:yes")
    assert site.votes(site.app.roster.subscription("ana", "zeppelins")) == {"price": True}
    assert not bob.get(f"/topics/{site.zeppelins.id}").select('[aria-pressed="true"]')
    page = followed.follow("Following").press("Save", name="airships", how="monthly", query="tin")
    assert page.status == 200, page.texts(".note")
    page.press("Pause")
    own = {"follows": "bob/zeppelins", "digest": "monthly 1 08:00", "paused": True, "was": "zeppelins"}
    assert entries(site, "ana")["airships"] == own
    fields = {"form_token": ana.form_token, "save": 1, "name": "x", "query": "tin", "who": "nobody"}
    assert ana.post(f"{path}/edit", fields).status == 403
    assert ana.post(f"/topics/{site.zeppelins.id}/sharing", fields).status == 404
    assert entries(site, "bob")["zeppelins"] == {"query": "zeppelin OR gold", "shared_with": ["ana"]}


def test_the_page_says_what_is_left_out_and_names_it_only_to_those_who_may_see_it(site, bob, followed):
    assert "bobs-letters" in bob.get(f"/topics/{site.zeppelins.id}").texts("#left-out")[0]
    assert "what is private to bob" in followed.texts("#left-out")[0] and "bobs-letters" not in followed.html


def test_a_follower_sees_no_private_word_of_the_owner_on_any_page_file_or_mail(site, ana, bob, cli):
    site.add_background()
    site.rewrite('"zeppelin OR gold"', '"gold OR wombat"\ngroup = "numbat"')
    for number in range(6):
        site.add(f"secret{number}", f"Gold quokka {number}", "A confidential quokka offer.", "bobs-letters")
        site.app.vote("bob", "zeppelins", site.ids[f"secret{number}"], True)
    site.add("old", "Wombat gold")
    site.app.teach(
        "bob", "zeppelins", [Item(f"https://e.example/{n}", f"Echidna gold {n}", "Echidna.") for n in range(4)]
    )
    bob.get("/lists/edit").press("Create list", name="dingoes", names="Bilby")
    site.app.vote("bob", "zeppelins", site.ids["album"], False)
    assert "quokka" in bob.get(f"/topics/{site.zeppelins.id}/learned").text
    site.rewrite("gold OR wombat", "gold OR zeppelin")
    share(site, bob, who="everyone")
    ana.get("/").press("Follow")
    site.add("new", "A zeppelin offer")
    site.app.sender.send_now()
    own = site.app.roster.subscription("ana", "zeppelins").id
    atom_feeds.renew(site.app.db, own)
    rules = [rule.rule for rule in site.server.site.url_map.iter_rules() if "GET" in rule.methods]
    urls = [
        rule.replace("<id:topic_id>", str(own)).replace("<id:digest_id>", str(site.digest_id("ana"))) for rule in rules
    ]
    urls = [url for url in urls if "<" not in url] + [f"/feeds/{atom_feeds.token_of(site.app.db, own)}.atom"]
    asked = [f"q={site.ids['old']}", f"q={site.ids['private']}", "q=gold&list=votes", "list=held"]
    seen = {f"{url}?{query}": ana.get(f"{url}?{query}").html for url in urls for query in asked}
    mails = [mail for mail in site.mails() if "ana@" in mail["To"]]
    seen["mail"] = "".join(mail.get_body([kind]).get_content() for mail in mails for kind in ("plain", "html"))
    seen["linked digest"] = site.visitor().get(site.links.digest(site.digest_id("ana"))).html
    site.app.vote("ana", "zeppelins", site.ids["new"], True)
    for command in ("alerts ana/zeppelins --csv", "export votes --user ana", f"why ana/zeppelins {site.ids['old']}"):
        seen[command] = cli(*command.split()).stdout
    assert "A zeppelin offer" in seen["mail"]
    private = re.compile("quokka|confidential|bobs-letters|numbat|OR wombat|echidna|dingoes|bilby", re.IGNORECASE)
    assert [place for place, text in seen.items() if private.search(text)] == []


def test_unsharing_ends_the_followers_pages_and_links_and_says_so(site, ana, bob, followed):
    own = site.app.roster.subscription("ana", "zeppelins").id
    atom_feeds.renew(site.app.db, own)
    urls = [f"/topics/{own}", site.links.vote(own, 1, True), f"/feeds/{atom_feeds.token_of(site.app.db, own)}.atom"]
    assert {ana.get(url).status for url in urls} == {200}
    share(site, bob, who="nobody")
    assert {ana.get(url).status for url in urls} == {404}
    home = ana.get("/")
    assert "zeppelins is inactive" in home.text and "zeppelin OR gold" not in home.text
    assert "inactive" not in home.follow("Remove it").press("Stop following").text
    assert list(entries(site, "ana")) == ["gold"]


def test_followers_go_along_however_often_the_owner_renames_it(site, bob, followed):
    for name in ("airships", "blimps"):
        bob.get(f"/topics/{site.zeppelins.id}/edit").press("Save", name=name)
    assert site.app.roster.subscription("ana", "zeppelins").topic.name == "blimps"


def test_an_owner_who_erases_the_topic_is_warned_and_erases_no_followers_vote(site, bob, followed):
    followed.press(f"{site.ids['price']}:yes")
    own = site.app.roster.subscription("ana", "zeppelins")
    page = bob.get(f"/topics/{site.zeppelins.id}/delete")
    assert "its 1 follower too" in page.text
    page.press("Delete topic", erase="on")
    assert site.votes(own) == {"price": True}


def make_list(bob, **fields):
    return bob.get("/lists/edit").press("Create list", name="clients", names="Rowers\nLondon", **fields)


def edit(site, bob, query):
    return bob.get(f"/topics/{site.zeppelins.id}/edit").press("Save", query=query)


def test_a_follower_is_told_only_of_the_queries_that_they_could_read(site, ana, bob):
    make_list(bob)
    share(site, bob, who="some", names="ana")
    assert "which is not open to ana" in edit(site, bob, "list:clients").text
    site.add("listed", "London calling")
    edit(site, bob, "airship")
    followed = ana.get("/").press("Follow")
    site.add("airship", "An airship lands")
    edit(site, bob, "balloon")
    for page in (ana.get(followed.url), ana.get(f"/why?q={site.ids['listed']}"), followed.follow("Printable")):
        assert "London calling" in page.text
        assert "clients" not in page.html and "matched London" not in page.text and "London" not in page.texts("mark")
    assert "query of that time, “airship”" in ana.get(f"/why?q={site.ids['airship']}").text
    assert "matched London" in bob.get(f"/why?q={site.ids['listed']}").text


def test_an_earlier_query_shows_a_follower_no_name_of_a_list_that_is_closed_now(site, ana, bob, followed):
    make_list(bob, shared="on")
    edit(site, bob, "list:clients")
    site.add("listed", "London calling Paris")
    assert "matched London" in ana.get(followed.url).text
    edit(site, bob, "zeppelin")
    bob.get("/lists").follow("clients").press("Save", names="Paris", shared=None)
    assert "Paris" not in ana.get(followed.url).texts("mark")


def test_an_edit_that_would_cut_a_follower_off_is_refused(site, ana, bob, followed):
    make_list(bob)
    page = edit(site, bob, "zeppelin OR list:clients")
    assert page.status == 400 and "ana follows this topic and may not see the list clients" in page.text
    assert ana.get(followed.url).status == 200 and entries(site, "bob")["zeppelins"]["query"] == "zeppelin OR gold"


def test_a_followers_feed_is_quiet_while_they_have_paused(site, ana, followed):
    feed = followed.press("Make an Atom address").select("#feed-address")[0].attributes["value"]
    paused = ana.get(followed.url).press("Pause")
    site.add("missed", "A zeppelin is missed")
    paused.press("Resume")
    site.add("later", "Airship makers order a zeppelin")
    xml = ana.get(feed).html
    assert "Gold price climbs" in xml and "Airship makers" in xml and "is missed" not in xml


def test_the_report_card_counts_what_its_reader_may_see_and_says_whose_votes(site, ana, bob, followed):
    site.app.vote("bob", "zeppelins", site.ids["private"], True)
    site.app.vote("ana", "zeppelins", site.ids["price"], True)
    assert ana.get(followed.url).texts(".figures dd")[0] == "1"
    share(site, bob, who="nobody")
    assert bob.get(f"/topics/{site.zeppelins.id}").texts(".figures dt")[0].startswith("Votes of all readers 2 ")


def test_a_digest_of_an_unshared_topic_says_why_it_is_empty(site, ana, bob, followed):
    site.app.sender.send_now()
    site.add("new", "A zeppelin lands")
    site.app.sender.send_now()
    share(site, bob, who="nobody")
    assert "Of topics that you no longer have" in ana.get("/digests").text
    page = ana.get(f"/digests/{site.digest_id('ana')}")
    assert "no longer shared with you" in page.text and "no longer stored" not in page.text
