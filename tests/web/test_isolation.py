"""These tests walk the site's own list of routes, so a new route is covered from the start."""

import re
import tomllib

import pytest

from alertd.store import atom_feeds

PUBLIC = {"/sign-in", "/healthz", "/metrics", "/static/<name>"}
BOBS_WORDS = re.compile("zeppelin|quokka|bob", re.IGNORECASE)


def routes(site, method):
    """Those that are neither public nor opened by a token."""
    rules = site.server.site.url_map.iter_rules()
    found = [rule.rule for rule in rules if method in rule.methods and rule.rule not in PUBLIC]
    assert len(found) > 10
    return sorted((rule for rule in found if "<token>" not in rule), key=lambda rule: "delete" in rule or "out" in rule)


def filled(site, rule, topic):
    return rule.replace("<id:topic_id>", str(topic.id)).replace("<id:digest_id>", str(site.digest_id(topic.user.name)))


def every_field(site, topic, item):
    ballot = f"{site.ids[item]}:yes"
    return {"vote": ballot, "pending": ballot, "topic": topic.id, "for": topic.id, "name": "taken", "query": "gold"}


def state(site):
    tables = ("votes", "atom_feeds", "unsubscribed", "topics")
    return site.config.read_text(), [[*map(tuple, site.app.db.rows(f"SELECT * FROM {name}"))] for name in tables]


@pytest.fixture(autouse=True)
def history(site):
    site.app.sender.send_now()
    site.app.vote("bob", "zeppelins", site.ids["private"], True)
    atom_feeds.renew(site.app.db, site.zeppelins.id)


def test_without_a_session_every_route_leads_to_sign_in(site):
    before, visitor = state(site), site.visitor()
    for rule in routes(site, "GET"):
        assert visitor.get(filled(site, rule, site.gold)).url.endswith("/sign-in"), rule
    for rule in routes(site, "POST"):
        page = visitor.post(filled(site, rule, site.gold), every_field(site, site.gold, "price") | {"save": 1})
        assert page.url.endswith("/sign-in"), rule
    assert state(site) == before


def test_no_get_changes_anything(site, ana):
    before = state(site)
    for rule in routes(site, "GET"):
        query = f"?vote={site.ids['price']}:yes&save=1&name=new&query=gold&erase=1&stop=1"
        assert ana.get(filled(site, rule, site.gold) + query).status == 200, rule
    assert state(site) == before


def test_another_users_topics_and_digests_do_not_exist(site, ana):
    before = state(site)
    fields = every_field(site, site.zeppelins, "price") | {"form_token": ana.form_token, "save": 1}
    for method, send in (("GET", ana.get), ("POST", lambda url: ana.post(url, fields))):
        for rule in (rule for rule in routes(site, method) if "<id:" in rule):
            assert send(filled(site, rule, site.zeppelins)).status == 404, rule
    assert ana.get(f"/why?q=1&topic={site.zeppelins.id}").status == 404
    assert ana.post("/why", fields).status == 404
    assert ana.post(f"/digests/{site.digest_id('ana')}", fields).status == 404
    assert state(site) == before


def test_no_page_shows_a_word_of_another_user_or_their_private_source(site, ana):
    assert BOBS_WORDS.search(site.visitor("bob").get("/search?q=gold").texts(".item")[0])
    for rule in [*routes(site, "GET"), "/metrics"]:
        for wanted in ("gold", site.ids["private"], "https://letters.example/1"):
            page = ana.get(f"{filled(site, rule, site.gold)}?q={wanted}&query=gold")
            assert not BOBS_WORDS.search(page.html), rule


def test_an_item_of_a_private_source_takes_no_vote_by_any_route(site, ana):
    fields = every_field(site, site.gold, "private") | {"form_token": ana.form_token}
    assert ana.post("/topics/new", fields | {"save": 1}).status == 200
    for rule in routes(site, "POST"):
        assert not BOBS_WORDS.search(ana.post(filled(site, rule, site.gold), fields).html), rule
    assert site.app.db.value("SELECT count(*) FROM votes") == 1


def test_a_source_that_turns_private_leaves_every_page(site, ana):
    site.app.vote("ana", "gold", site.ids["price"], True)
    atom_feeds.renew(site.app.db, site.gold.id)
    urls = [filled(site, rule, site.gold) + "?q=gold&list=votes" for rule in routes(site, "GET")]
    urls += ["/why?q=1", site.links.digest(site.digest_id("ana")), site.links.vote(site.gold.id, 1, True)]
    urls += [f"/feeds/{atom_feeds.token_of(site.app.db, site.gold.id)}.atom"]
    assert sum("climbs" in ana.get(url).html for url in urls) >= 8
    site.rewrite("[sources.wire]", '[sources.wire]\nusers = ["bob"]')
    for url in urls:
        assert not re.search("climb|bought|london", ana.get(url).html.replace("Europe/London", ""), re.IGNORECASE), url


@pytest.mark.parametrize(
    ("token_of", "headers"),
    [
        (None, {}),
        ("bob", {}),
        ("ana", {"Origin": "https://elsewhere.example"}),
        ("ana", {"Origin": "null"}),
        ("ana", {"Sec-Fetch-Site": "same-site"}),
    ],
)
def test_forged_and_cross_site_posts_fail_on_every_route(site, ana, token_of, headers):
    token = {None: "é", "ana": ana.form_token, "bob": site.visitor("bob").form_token}[token_of]
    before, fields = state(site), every_field(site, site.gold, "price") | {"form_token": token, "save": 1}
    urls = [filled(site, rule, site.gold) for rule in routes(site, "POST")]
    if headers:
        urls += [site.links.vote(site.gold.id, 1, True), site.links.unsubscribe(1), site.sign_in_link("bob")]
    for url in urls:
        assert ana.post(url, fields, headers=headers).status == 403, url
    assert state(site) == before


def test_fields_that_no_form_has_never_reach_the_config(site, ana):
    before = tomllib.loads(site.config.read_text())
    extra = {
        "was": "zeppelins",
        "sources": "bobs-letters",
        "channels": "json://a",
        "email": "e@e.example",
        "user": "bob",
    }
    name, query = 'x"] [users.bob.topics."y', "gold\n[sources.evil]\nurl = '''\\"
    ana.get("/topics/new").press("Create topic", name=name, query=query, **extra)
    ana.get("/settings").press("Save", **extra)
    before["users"]["ana"]["topics"][name] = {"query": query}
    assert tomllib.loads(site.config.read_text()) == before


def test_every_response_has_the_strict_policy(site, ana):
    for url in [*(filled(site, rule, site.gold) for rule in routes(site, "GET")), "/nowhere", "/sign-in"]:
        page = ana.get(url)
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert not page.select("[style], style, script:not([src])")
