"""The site in Chromium, under its own content security policy."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require

# Chromium talks to the test's server and to nothing else.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 90_000


@pytest.fixture(scope="module")
def browser():
    program = require("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def new_page(browser, site):
    contexts, problems = [], []

    def open_page(user=None, **options):
        contexts.append(browser.new_context(base_url=site.base, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: "Security Policy" in message.text and problems.append(message.text))
        if user:
            page.goto(site.sign_in_link(user))
            page.get_by_role("button", name="Sign in").click()
            expect(page.get_by_role("heading", name="Topics")).to_be_visible()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


def item(page, title):
    return page.locator(".item", has_text=title)


def vote(page, title, answer):
    button = item(page, title).get_by_role("button", name=answer, exact=True)
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")


def test_a_reader_signs_in_writes_a_topic_votes_and_sees_the_effect(site, new_page):
    site.add_background()
    site.add("disc", "Gold disc for a debut album", "The singer and her band plan a music tour for their fans.")
    page = new_page("ana")
    page.get_by_role("link", name="New topic").click()
    page.get_by_label("Name").fill("metal")
    page.get_by_label("Query", exact=True).fill("gold (")
    expect(page.locator("#query-error")).to_contain_text("column")
    page.get_by_label("Query", exact=True).fill("gold -medal")
    expect(page.locator(".item")).to_have_count(5)
    for title, answer in (
        ("price", "Relevant"),
        ("mine", "Relevant"),
        ("Singer's", "Not relevant"),
        ("young", "Not relevant"),
    ):
        vote(page, title, answer)
    vote(page, "debut", "Not relevant")
    page.get_by_role("button", name="Create topic").click()
    expect(page.get_by_role("list", name="Words against")).to_contain_text("album")
    expect(page.get_by_role("list", name="Words for")).to_contain_text("bullion")

    site.add("pop", "Band's album is gold", "The singer thanked fans, and the music tour starts after the album.")
    site.add("bars", "Gold bullion gains", "Traders paid a higher price for an ounce of bullion.")
    page.reload()
    expect(page.locator(".title")).to_have_text(["Gold bullion gains"])
    page.goto(f"/why?q={site.ids['pop']}&topic={site.app.roster.topic('ana', 'metal').id}")
    expect(page.locator(".item .tag")).to_have_text(re.compile("held back|question"))


def test_votes_are_cast_and_undone_in_place_from_the_keyboard(site, new_page):
    page = new_page("ana")
    page.get_by_role("link", name="gold").click()
    page.wait_for_load_state()
    page.evaluate("window.stayed = true")
    for key in "jnjy":
        page.keyboard.press(key)
    expect(page.locator("[aria-pressed=true]")).to_have_count(2)
    assert site.votes() == {"record": False, "mine": True}
    page.keyboard.press("u")
    expect(page.locator("[aria-pressed=true]")).to_have_count(1)
    expect(page.get_by_role("link", name="Your votes")).to_have_text("Your votes 1")
    assert site.votes() == {"record": False}
    item(page, "young band").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_have_text("Vote taken back.")
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)
    assert site.votes() == {} and page.evaluate("window.stayed")


def test_a_suggestion_goes_into_the_query_and_its_preview(site, new_page):
    site.train()
    page = new_page("ana")
    page.goto(f"/topics/{site.gold.id}/edit")
    page.get_by_role("button", name="Suggest").click()
    page.get_by_role("button", name="Use").first.click()
    expect(page.get_by_label("Query", exact=True)).not_to_have_value("gold -medal")
    expect(page.get_by_role("heading", name="This edit would drop")).to_be_visible()


def test_a_vote_that_fails_says_so_and_is_not_shown_as_cast(site, new_page):
    page = new_page("ana")
    page.goto(f"/topics/{site.gold.id}")
    page.context.clear_cookies()
    item(page, "price").get_by_role("button", name="Relevant", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("not recorded")
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)


def test_a_scanner_that_runs_javascript_casts_no_vote_and_uses_up_no_link(site, new_page):
    page, posts, sign_in = new_page(), [], site.sign_in_link("ana")
    page.on("request", lambda request: request.method != "GET" and posts.append(request.url))
    votes = [site.links.vote(site.gold.id, site.ids["price"], answer) for answer in (True, False)]
    for link in (*votes, site.links.unsubscribe(site.gold.user.id), sign_in):
        page.goto(link, wait_until="networkidle")
    assert posts == [] and site.votes() == {}
    assert site.visitor().get(sign_in).status == 200


def test_after_one_confirmation_a_link_takes_one_click_and_an_undo_survives_a_reload(site, new_page):
    page = new_page()
    page.goto(site.links.vote(site.gold.id, site.ids["price"], True))
    page.get_by_role("button").click()
    expect(page.get_by_role("heading", name="Marked as relevant")).to_be_visible()
    page.goto(site.links.vote(site.gold.id, site.ids["album"], False), wait_until="commit")
    expect(page.get_by_role("heading", name="Marked as not relevant")).to_be_visible()
    assert site.votes() == {"price": True, "album": False}
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("heading", name="Vote taken back")).to_be_visible()
    page.reload(wait_until="networkidle")
    assert site.votes() == {"price": True}


def test_voting_and_editing_work_with_javascript_off(site, new_page):
    page = new_page("ana", java_script_enabled=False)
    page.get_by_role("link", name="gold").click()
    vote(page, "price", "Relevant")
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Query", exact=True).fill("gold OR silver")
    page.get_by_role("button", name="Preview").click()
    vote(page, "Silver", "Not relevant")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert site.votes() == {"price": True, "silver": False}
    assert site.app.roster.topic("ana", "gold").query == "gold OR silver"


def test_every_page_fits_a_phone_and_names_its_controls_for_a_screen_reader(site, new_page):
    site.add("long", "Gold" + "en" * 200 + " gold", "x" * 500)
    site.app.sender.send_now()
    page, topic = new_page("ana", viewport={"width": 320, "height": 640}), f"/topics/{site.gold.id}"
    devtools = page.context.new_cdp_session(page)
    urls = ["/", topic, f"{topic}/edit", f"{topic}/delete", "/topics/new", "/search?q=gold", "/why?q=8", "/digests"]
    urls += [
        f"/digests/{site.digest_id('ana')}",
        "/sources",
        "/settings",
        "/sign-in",
        site.links.vote(site.gold.id, 8, True),
    ]
    urls += [f"{topic}/{name}" for name in ("sharing", "examples", "report")] + ["/lists/edit", "/sources/own"]
    for url in urls:
        page.goto(url)
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        for text_size in ("100%", "150%"):
            page.evaluate(f"document.documentElement.style.fontSize = '{text_size}'")
            assert page.evaluate("document.documentElement.scrollWidth") <= 320, (url, text_size)
        nodes = devtools.send("Accessibility.getFullAXTree")["nodes"]
        named = [
            (node["role"]["value"], node["name"]["value"]) for node in nodes if not node["ignored"] and "name" in node
        ]
        controls = [pair for pair in named if pair[0] in ("button", "link", "textbox", "combobox", "checkbox", "image")]
        assert controls and all(name.strip() for _, name in controls), url
        assert page.locator("h1").count() == page.get_by_role("main").count() == 1


def test_what_is_typed_outlives_an_ended_session(site, new_page):
    page = new_page("ana")
    page.goto("/settings")
    page.get_by_label("Time zone").select_option("Asia/Tokyo")
    page.context.clear_cookies()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Your session has ended")
    other_tab = page.context.new_page()
    other_tab.goto(site.sign_in_link("ana"))
    other_tab.get_by_role("button", name="Sign in").dblclick()
    expect(other_tab.get_by_role("heading", name="Topics")).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert site.app.roster.user("ana").timezone == "Asia/Tokyo"


def test_on_a_phone_the_feeds_address_is_copied_and_enter_leaves_it_alone(site, new_page):
    page = new_page("ana", viewport={"width": 360, "height": 640}, permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"/topics/{site.gold.id}")
    page.get_by_role("button", name="Make an Atom address").click()
    box, button = page.get_by_label("The feed's address"), page.get_by_role("button", name="Copy")
    expect(button).to_be_in_viewport(ratio=1)
    address = box.input_value()
    box.press("Enter")
    button.click()
    expect(page.locator("#toast")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == address and site.visitor().get(address).status == 200


def test_with_large_text_on_a_phone_the_whole_menu_is_in_view(site, new_page):
    page = new_page("ana", viewport={"width": 320, "height": 640})
    page.evaluate("document.documentElement.style.fontSize = '150%'")
    expect(page.get_by_role("link", name="Settings")).to_be_in_viewport(ratio=1)
