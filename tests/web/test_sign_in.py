import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from alertd.app.sign_in import LINK_MINUTES, SESSION_SECONDS


def is_signed_in(visitor):
    return not visitor.get("/").url.endswith("/sign-in")


def ask(site, address, **options):
    return site.visitor().post("/sign-in", {"email": address}, **options)


def settle(site):
    """Until the mail that was asked for is queued: jobs run in order."""
    done = threading.Event()
    site.server.background.add(done, done.set)
    assert done.wait(90)


def test_a_mailed_link_signs_in_after_a_confirmation(site):
    site.visitor().get("/").press("Mail me a link", email=" Ana@Example.org ")
    settle(site)
    [mail] = site.mails()
    assert "ana@example.org" in mail["To"]
    visitor = site.visitor()
    page = visitor.get(re.search(r"http\S+", mail.get_body("plain").get_content())[0])
    assert not is_signed_in(visitor)
    assert "gold -medal" in page.press("Sign in").text


def test_a_link_works_once_however_often_it_is_opened_or_raced(site):
    link = site.sign_in_link("ana")
    assert [site.visitor().get(link).status for _ in range(2)] == [200, 200]
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda _: site.visitor().post(link, redirects=False).status, range(4))
    assert sorted(statuses) == [303, 410, 410, 410]


def mailed_link(site):
    settle(site)
    newest = max(site.mails(), key=lambda mail: site.visitor().get(link_in(mail)).status == 200)
    return link_in(newest)


def link_in(mail):
    return re.search(r"http\S+", mail.get_body("plain").get_content())[0]


def test_a_double_click_signs_in_though_the_first_answer_is_dropped(site):
    link = site.sign_in_link("ana")
    page, other_page = site.visitor().get(link), site.visitor().get(link)
    page.press("Sign in")
    page.visitor.cookies.clear()
    assert "gold -medal" in page.press("Sign in").text
    assert other_page.press("Sign in").status == 410
    assert "You are signed in as ana" in page.visitor.get(link).text
    page.visitor.get("/settings").press("Sign out")
    assert page.press("Sign in").status == 410


def test_used_links_do_not_count_towards_the_limit_which_is_stated(site):
    for _ in range(5):
        assert "3 unused links in 15 minutes, and 20 a day" in ask(site, "ana@example.org").text
        assert site.visitor().post(mailed_link(site)).status == 200
    assert len(site.mails()) == 5


@pytest.mark.parametrize("was", ["", '\nwas = "ana"'])
def test_changing_an_address_and_back_revives_nothing(site, ana, was):
    link = site.sign_in_link("ana")
    site.rewrite('"ana@example.org"', f'"new@example.org"{was}')
    site.rewrite('"new@example.org"', '"ana@example.org"')
    assert not is_signed_in(ana) and site.visitor().post(link).status == 410


def test_a_mailed_link_leads_to_the_page_that_was_asked_for_in_any_browser(site):
    wanted = "/search?q=z%C3%BCrich+gold"
    site.visitor().get(wanted).press("Mail me a link", email="ana@example.org")
    assert site.visitor().get(mailed_link(site)).press("Sign in").url == site.base + wanted


@pytest.mark.parametrize(
    "wanted", ["//elsewhere.example", "/\\elsewhere.example", "https://elsewhere.example", "/\t/x"]
)
def test_signing_in_leads_to_no_other_site(site, wanted):
    site.visitor().post("/sign-in", {"email": "ana@example.org", "next": wanted})
    assert site.visitor().post(mailed_link(site), redirects=False).headers["Location"] == "/"


def test_a_save_after_the_session_has_ended_says_so_and_returns_to_its_page(site):
    visitor = site.visitor()
    page = visitor.post("/settings/subscription", {"stop": 1}, headers={"Referer": f"{site.base}/settings"})
    assert "your change was not saved" in page.text and "not saved" not in visitor.get("/sign-in").text
    assert visitor.get(site.sign_in_link("ana")).press("Sign in").url == f"{site.base}/settings"


def test_a_stale_cookie_of_another_path_locks_nobody_out(site, ana):
    [cookie] = ana.cookies
    both = {"Cookie": f"alertd_session=ended; alertd_session={cookie.value}"}
    assert "gold -medal" in site.visitor().get("/", headers=both).text


def test_links_and_sessions_expire(site, ana, monkeypatch):
    link, now = site.sign_in_link("ana"), time.time()
    monkeypatch.setattr(time, "time", lambda: now + LINK_MINUTES * 60 + 1)
    assert site.visitor().post(link).status == 410 and is_signed_in(ana)
    [cookie] = ana.cookies
    monkeypatch.setattr(time, "time", lambda: now + SESSION_SECONDS + 1)
    assert site.visitor().get("/", headers={"Cookie": f"{cookie.name}={cookie.value}"}).url.endswith("/sign-in")


def test_a_links_token_is_no_session_and_is_not_stored(site):
    token = site.sign_in_link("ana").rpartition("/")[2]
    assert site.visitor().get("/", headers={"Cookie": f"alertd_session={token}"}).url.endswith("/sign-in")
    assert all(token.encode() not in path.read_bytes() for path in site.app.directory.glob("alertd.db*"))


def test_the_answer_is_the_same_for_a_stranger_a_user_and_a_user_past_the_limit(site):
    pages = [ask(site, "nobody@example.org")]
    for _ in range(5):
        pages.append(ask(site, "ana@example.org"))
        settle(site)
    assert len({(page.status, page.html, *page.headers) for page in pages}) == 1
    assert len(site.mails()) == 3


def test_the_answer_does_not_wait_for_the_work_that_only_a_user_causes(site):
    with site.app.db.write():
        assert ask(site, "ana@example.org").status == 200
    settle(site)
    assert len(site.mails()) == 1


def test_a_mailed_link_ignores_the_host_header(site):
    ask(site, "ana@example.org", headers={"Host": "elsewhere.example", "X-Forwarded-Host": "elsewhere.example"})
    settle(site)
    assert f"{site.base}/sign-in/" in site.mails()[0].get_body("plain").get_content()


@pytest.mark.parametrize(("button", "others_stay"), [("Sign out", True), ("Sign out everywhere", False)])
def test_signing_out_ends_the_session_on_the_server(site, ana, button, others_stay):
    other, bob, [cookie] = site.visitor("ana"), site.visitor("bob"), ana.cookies
    ana.get("/settings").press(button)
    assert site.visitor().get("/", headers={"Cookie": f"{cookie.name}={cookie.value}"}).url.endswith("/sign-in")
    assert is_signed_in(other) == others_stay and is_signed_in(bob)


@pytest.mark.parametrize("was", ["", '\nwas = "ana"'])
def test_a_new_address_ends_the_old_ones_sessions_and_links(site, ana, was):
    link = site.sign_in_link("ana")
    site.rewrite('"ana@example.org"', f'"new@example.org"{was}')
    assert not is_signed_in(ana) and site.visitor().post(link).status == 410


def test_the_login_command_prints_a_working_link(site, cli):
    assert "zeppelin OR gold" in site.visitor().get(cli("login", "bob").stdout.strip()).press("Sign in").text
    assert "no user 'eve'" in cli("login", "eve", status=2).output
