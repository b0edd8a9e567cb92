import time

from playwright.sync_api import expect

from tests.web.test_in_a_browser import browser, new_page  # noqa: F401

# ruff: noqa: F811


def test_after_back_the_preview_is_of_the_query_in_the_form(site, new_page):
    page = new_page("ana")
    page.goto(f"/topics/{site.gold.id}/edit")
    page.get_by_label("Query", exact=True).fill("silver")
    expect(page.locator("#preview")).to_contain_text("Silver slips")
    page.get_by_role("link", name="Settings").click()
    page.go_back()
    expect(page.get_by_label("Query", exact=True)).to_have_value("silver")
    expect(page.locator("#preview")).to_contain_text("Silver slips")


def test_use_keeps_what_was_typed_and_a_list_opens_in_place(site, new_page):
    site.train()
    page = new_page("ana")
    page.goto(f"/topics/{site.gold.id}/edit")
    page.get_by_role("button", name="Suggest").click()
    page.get_by_label("Query", exact=True).fill("gold OR platinum")
    page.get_by_role("button", name="Use").first.click()
    expect(page.locator("#suggestions")).to_be_empty()
    assert page.get_by_label("Query", exact=True).input_value().startswith("gold OR platinum ")
    page.get_by_label("Query", exact=True).fill("council")
    page.locator("#more-dropped").click()
    expect(page.locator("#preview")).to_contain_text("Gold album 0")
    expect(page.locator("#more-dropped")).to_have_count(0)


def test_enter_saves_and_a_double_click_deletes_once(site, new_page):
    page = new_page("ana")
    page.goto(f"/topics/{site.gold.id}/edit")
    page.get_by_label("Name").fill("metal")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="metal")).to_be_visible()
    page.goto(f"/topics/{site.gold.id}/delete")
    # The page stays after an empty answer, as it does while a slow one is on its way.
    posts = []
    page.route("**/delete", lambda route: (posts.append(route.request.method), route.fulfill(status=204)))
    page.clock.install()
    page.clock.pause_at(time.time() + 3600)
    with page.expect_response("**/delete"):
        page.get_by_role("button", name="Delete topic").click()
    page.get_by_role("button", name="Delete topic").click()
    page.evaluate("fetch('/session').then(() => fetch('/session')).then(() => null)")
    assert posts == ["POST"]
