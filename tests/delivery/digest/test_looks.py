from playwright.sync_api import sync_playwright

from tests.support.programs import require

# The lowest contrast ratio between any text and the background behind it, and that background's lightness.
MEASURE = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => ((c / 255 + .055) / 1.055) ** 2.4)
    .reduce((sum, c, n) => sum + c * [.2126, .7152, .0722][n], .05);
  const behind = node => getComputedStyle(node).backgroundColor.startsWith("rgba")
    ? behind(node.parentElement) : light(getComputedStyle(node).backgroundColor);
  const ratios = [...document.querySelectorAll(".page :is(a, b, p, h1, h2, h3, span)")]
    .map(node => light(getComputedStyle(node).color) / behind(node)).map(ratio => Math.max(ratio, 1 / ratio));
  return [Math.min(...ratios), behind(document.querySelector("h3")), document.documentElement.scrollWidth];
}"""


def test_a_digest_fits_a_phone_and_is_legible_in_both_colour_schemes(office):
    chromium = require("chromium")
    office.start(more='[sources.broken]\nurl = "missing.xml"').poller.poll_due()
    office.arrive("Gold and crude oil " + "x" * 150, text="gold " + "y" * 300)
    office.decide("Gold leaf", "ask")
    office.decide("Oil paint", "hold", topic="oil")
    [mail] = office.tick()
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        for scheme in ("light", "dark"):
            page = browser.new_page(viewport={"width": 320, "height": 600}, color_scheme=scheme)
            page.set_content(mail.html)
            contrast, lightness, width = page.evaluate(MEASURE)
            assert contrast >= 4.5 and width == 320
            assert (lightness < 0.5) == (scheme == "dark")
