from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from alertd import Item
from alertd.base.errors import ConfigError
from alertd.store import atom_feeds, unsubscribed
from alertd.web.server import WebServer
from alertd.web.site import MAX_BODY_BYTES
from tests.support.site import Visitor

MULTIPART = b'--cut\r\nContent-Disposition: form-data; name="List-Unsubscribe"\r\n\r\nOne-Click\r\n--cut--\r\n'


def vote_link(site, name="price", relevant=True, topic=None):
    return site.links.vote((topic or site.gold).id, site.ids[name], relevant)


def is_subscribed(site):
    return not unsubscribed.has(site.app.db, site.gold.user.id)


def test_opening_a_vote_link_shows_a_form_and_changes_nothing(site):
    page = site.visitor().get(vote_link(site))
    assert "Gold price climbs" in page.text and len(page.select("form[method=post]")) == 1
    assert site.votes() == {} and "Set-Cookie" not in page.headers


@pytest.mark.parametrize("relevant", [True, False])
def test_a_bare_post_without_cookies_records_the_vote(site, relevant):
    assert site.visitor().post(vote_link(site, relevant=relevant)).status == 200
    assert site.votes() == {"price": relevant}


def test_a_vote_can_be_undone_and_cast_again(site):
    page = site.visitor().get(vote_link(site)).press("Yes, it is relevant").press("Undo")
    assert site.votes() == {}
    page.press("Mark it as relevant")
    assert site.votes() == {"price": True}


def test_a_links_page_shows_the_existing_vote_and_undo_restores_it(site):
    site.app.vote("ana", "gold", site.ids["price"], False)
    assert "Already marked as not relevant" in site.visitor().get(vote_link(site, relevant=False)).text
    asking = site.visitor().get(vote_link(site))
    assert "You have already marked this as not relevant" in asking.text
    asking.press("Yes, it is relevant")
    recorded = asking.press("Yes, it is relevant")  # This is the second half of a double click.
    assert site.votes() == {"price": True}
    assert "Your earlier vote stands again" in recorded.press("Undo").text
    assert site.votes() == {"price": False}


def test_the_page_after_a_vote_can_be_opened_again_and_shows_what_holds_then(site):
    recorded = site.visitor().get(vote_link(site)).press("Yes, it is relevant")
    assert recorded.visitor.get(recorded.url).texts("h1") == ["Marked as relevant"]
    recorded.press("Undo")
    again = recorded.visitor.get(recorded.url)
    assert again.texts("h1") == ["Mark this as relevant?"] and not again.select("script")


def test_undo_casts_no_vote_that_was_not_there(site):
    site.app.vote("ana", "gold", site.ids["mine"], False)
    borrowed = site.visitor().get(vote_link(site, "mine")).select("[name=was]")[0].attributes["value"]
    site.visitor().post(vote_link(site)).press("Undo", was=borrowed)
    assert site.votes() == {"mine": False}


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize("prefix", ["/v", "/static", "/feeds", "/topics", "/sign-in"])
def test_a_prefix_that_is_also_a_routes_name_is_taken_off_once(start_site, prefix, stripped):
    site = start_site(f'public_url = "https://example.org{prefix}"')
    atom_feeds.renew(site.app.db, site.gold.id)
    feed = f"/feeds/{atom_feeds.token_of(site.app.db, site.gold.id)}.atom"
    vote = urlsplit(vote_link(site)).path.removeprefix(prefix)
    paths = {vote: 200, feed: 200, "/static/base.css": 200, "/sign-in": 200, "/topics/1": 303, "/": 303}
    found = {path: site.visitor().get(path if stripped else prefix + path, redirects=False).status for path in paths}
    assert found == paths


def test_a_link_cannot_undo_the_opposite_vote(site):
    site.visitor().post(vote_link(site, relevant=False))
    page = site.visitor().post(vote_link(site), {"undo": 1})
    assert site.votes() == {"price": False} and "taken back" not in page.text


def test_the_voting_cookie_speeds_up_one_users_links_and_opens_nothing(site):
    visitor = site.visitor()
    assert not visitor.get(vote_link(site)).select("script")
    visitor.post(vote_link(site))
    assert visitor.get(vote_link(site, "mine")).select("script")
    assert not visitor.get(vote_link(site, topic=site.zeppelins)).select("script")
    [cookie] = visitor.cookies
    borrowed = {"Cookie": f"{cookie.name}={cookie.value}; alertd_session={cookie.value}"}
    assert site.visitor().get("/", headers=borrowed).url.endswith("/sign-in")
    assert not site.visitor().get(vote_link(site), headers={"Cookie": f"{cookie.name}=1"}).select("script")


def test_changed_links_and_links_for_another_action_do_nothing(site):
    token = vote_link(site).rpartition("/")[2]
    other = site.links.unsubscribe(site.gold.user.id).rpartition("/")[2]
    changed = token.replace("1-1-1-", "1-2-1-")
    assert changed != token
    for path in (f"/v/{changed}", f"/v/{token[:-1]}", f"/v/{other}", f"/u/{token}", f"/d/{other}", "/v/%C3%A9"):
        assert site.visitor().post(path).status == 404
    assert site.visitor().post(f"/sign-in/{token}").status == 410
    assert site.votes() == {} and is_subscribed(site)


def test_a_link_to_a_removed_topic_or_a_hidden_item_says_so(site):
    assert "no longer stored" in site.visitor().post(vote_link(site, "private")).text
    site.rewrite("topics.gold", "topics.other")
    assert "has been removed" in site.visitor().get(vote_link(site)).text


def test_unsubscribing_needs_a_confirmation_and_can_be_reversed_after_signing_in(site, ana):
    page = site.visitor().get(site.links.unsubscribe(site.gold.user.id))
    assert is_subscribed(site)
    assert "You are unsubscribed" in page.press("Unsubscribe").text
    assert not is_subscribed(site)
    ana.get("/").follow("Subscribe again").press("Subscribe again")
    assert is_subscribed(site)


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (b"List-Unsubscribe=One-Click", "application/x-www-form-urlencoded"),
        (MULTIPART, "multipart/form-data; boundary=cut"),
    ],
)
def test_one_click_unsubscribing_works_in_either_encoding_with_no_redirect(site, body, kind):
    link, headers = site.links.unsubscribe(site.gold.user.id), {"Content-Type": kind, "Origin": "https://mail.example"}
    assert site.visitor().post(link, body, headers=headers, redirects=False).status == 200
    assert not is_subscribed(site)


def test_a_digests_page_lists_what_the_mail_had_no_room_for_and_takes_votes(site):
    titles = [f"Gold {number:03x}q {number * 7919:x}z" for number in range(150)]
    site.app.ingest([Item(f"https://many.example/{n}", title) for n, title in enumerate(titles)], "wire")
    site.app.sender.send_now()
    visitor = site.visitor()
    page = visitor.get(site.links.digest(site.digest_id("ana")))
    assert set(titles) < set(page.texts(".title")) and page.texts(".caption")[0] == "gold More alerts"
    page = page.press(f"{site.ids['mine']}:no")
    assert site.votes() == {"mine": False} and len(page.select("[aria-pressed=true]")) == 1
    assert not page.select("nav") and not list(visitor.cookies)


def test_a_digests_link_votes_on_that_digest_alone(site):
    site.app.sender.send_now()
    site.add("later", "Gold later")
    link = site.links.digest(site.digest_id("ana"))
    for topic, name in ((site.gold, "later"), (site.gold, "silver"), (site.zeppelins, "price")):
        assert site.visitor().post(link, {"topic": topic.id, "vote": f"{site.ids[name]}:yes"}).status == 404
    assert site.votes() == site.votes(site.zeppelins) == {}
    assert "Gold later" not in site.visitor().get(link).text


@pytest.mark.parametrize("forwarded_prefix", ["", "/alerts"])
def test_it_serves_under_a_path_whether_or_not_the_proxy_strips_it(start_site, forwarded_prefix):
    site = start_site('public_url = "https://example.org/alerts"')
    path = urlsplit(vote_link(site)).path
    url = forwarded_prefix + path.removeprefix("/alerts")
    page = Visitor(site.base).post(url, headers={"Origin": "https://example.org"})
    assert site.votes() == {"price": True}
    assert page.select("form")[0].attributes["action"] == path
    assert all(link.attributes["href"].startswith("/alerts/static/") for link in page.select("link"))
    assert {"Secure", "HttpOnly", "Path=/alerts/v/"} <= set(page.headers["Set-Cookie"].split("; "))


def test_a_request_past_the_size_limit_is_refused_before_its_body_is_read(site):
    connection = HTTPConnection(urlsplit(site.base).netloc)
    connection.request("POST", urlsplit(vote_link(site)).path, headers={"Content-Length": str(MAX_BODY_BYTES + 1)})
    assert connection.getresponse().status == 413
    connection.close()
    assert site.votes() == {}


def test_a_port_that_is_taken_is_named(site):
    with pytest.raises(ConfigError, match=r"server\.listen.*already in use"):
        WebServer(site.app)
