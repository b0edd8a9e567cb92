"""Pages and JSON documents as sources."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from alertd.base.errors import ConfigError, SourceError
from alertd.sources.documents import parse_document
from tests.polling.test_pages import ARTICLE, HTML
from tests.support.feed_reader import Reader, config_text

MANUAL = Path(__file__).parents[2] / "docs" / "sources.md"
TODAY = f"{datetime.now(UTC):%Y-%m-%d}"


@pytest.fixture
def watch(server, open_app):
    def open_source(type, query="gold", more="", **select):
        table = "".join(f"{name} = {json.dumps(selector)}\n" for name, selector in select.items())
        source = f'[sources.s]\nurl = "{server.url("/press/")}"\ntype = "{type}"\n{more}\n[sources.s.select]\n{table}'
        return Reader(open_app(config_text(query, source)))

    return open_source


def listing(*titles, kind="news"):
    items = "".join(f'<li><a href="{title.split()[-1]}">{title}</a> Read on.</li>' for title in titles)
    return f'<html><nav><li><a href="/">Gold home</a></li></nav><ul class="{kind}">{items}</ul></html>'


def read(type, body, url="https://a.example/press/list.php?page=1", **select):
    return parse_document(body.encode() if isinstance(body, str) else json.dumps(body).encode(), url, "", type, select)


def test_each_item_of_a_page_alerts_once(server, watch):
    reader = watch("page", item="ul.news li")
    for titles, new in ((["Gold one"], 1), (["Gold two", "Tin three", "Gold one"], 2), (["Gold one", "Gold two"], 0)):
        server.serve("/press/", listing(*titles), headers=HTML)
        assert reader.poll().new == new
    assert reader.alerts == ["Gold one", "Gold two"]
    assert (reader.items[0].url, reader.items[0].text) == (server.url("/press/one"), "Gold one Read on.")


def test_a_selector_that_stops_finding_items_fails_until_it_is_mended(server, watch):
    reader = watch("page", item="ul.news li")
    server.serve("/press/", listing("Gold one"), headers={"ETag": "1"})
    reader.poll()
    server.serve("/press/", listing("Gold two", "Gold one", kind="latest"), headers={"ETag": "2"})
    assert all("the selector 'ul.news li' finds no items" in reader.poll().error for _ in range(2))
    mended = watch("page", item="ul.latest li")
    assert (mended.due(), mended.health.state, mended.alerts) == (["s"], "ok", ["Gold one", "Gold two"])


@pytest.mark.parametrize("link", ["{n};jsessionid={id}", "?PHPSESSID={id}&n={n}", "show?n={n}&sid={id}"])
def test_a_session_in_a_pages_links_makes_no_item_new(server, watch, link):
    reader = watch("page", item="li")
    for count, id, age in ((2, "a1" * 16, "today"), (3, "b2" * 16, "yesterday")):
        rows = (f'<li><a href="{link.format(n=n, id=id)}">Gold {n}</a> {age}' for n in range(count))
        server.serve("/press/", "".join(rows), headers=HTML)
        reader.poll()
    assert reader.alerts == ["Gold 0", "Gold 1", "Gold 2"]


@pytest.mark.parametrize(
    ("folder", "kept"),
    [
        ("pressreleases2026", True),
        ("Pressemitteilungsarchiv", True),
        ("k3j9x0q1a8f3", False),
        ("xkqzvbwrtpaf" * 2, False),
    ],
)
def test_a_relative_link_keeps_a_folder_with_a_long_name_but_not_a_token(folder, kept):
    [item] = read("page", '<li><a href="1.html">Gold</a>', f"https://a.example/{folder}/", item="li").items
    assert item.url == f"https://a.example/{f'{folder}/' * kept}1.html"


def test_labels_that_only_styles_keep_apart_are_words_of_their_own():
    html = '<li><a href="/1"><time>4 March</time><span class="kind">Notice</span><span>Go<b>ld</b> rises</span></a>'
    assert read("page", html, item="li").items[0].text == "4 March Notice Gold rises"


@pytest.mark.parametrize(("type", "wanted"), [("page", "text/html,"), ("json", "application/json,")])
def test_a_source_asks_for_its_own_type_of_document(server, watch, type, wanted):
    watch(type, item="li", id="id").poll()
    assert server.requests[0].headers["Accept"].startswith(wanted)


def test_a_json_selector_that_finds_nothing_in_any_entry_fails_but_costs_no_item():
    found = read("json", [{"id": n, "name": "Gold"} for n in range(5)], item="@", id="id", title="name", text="notes")
    assert len(found.items) == 5 and "select.text (notes) finds nothing" in found.flaw


def test_a_header_loses_its_line_end_and_one_that_cannot_be_sent_is_named(server, watch, monkeypatch):
    server.serve("/press/", "[]")
    reader = watch("json", more='headers = { X-Key = { env = "KEY" } }', item="@", id="id")
    monkeypatch.setenv("KEY", "hush\n")
    assert (reader.poll().error, server.requests[0].headers["X-Key"]) == (None, "hush")
    monkeypatch.setenv("KEY", "hush\nmore")
    assert (error := reader.poll().error).startswith("the header X-Key: its value has a line") and "hush" not in error
    with pytest.raises(ConfigError, match=r"headers\.X-Key: its value has"):
        watch("json", more='headers = { X-Key = "€" }', item="@", id="id")


def test_other_selectors_read_an_unchanged_page_again(server, watch):
    server.serve("/press/", listing("Gold one"), headers={"ETag": "1"})
    assert [watch("page", item=item).poll().new for item in ("ul li", "li")] == [1, 1]


def test_full_text_works_for_a_page(server, watch):
    server.serve("/press/", listing("In the hills"))
    server.serve("/press/hills", ARTICLE, headers=HTML)
    assert watch("page", more="full_text = true", item="ul li").poll().decisions == 1


def test_the_parts_of_an_item_on_a_page_can_be_selected():
    html = """<html lang=de><div class=row><a href="/tag">Topic</a><h3>Gold &amp; tin</h3><p>First.<p>Second.
    <span class=when title="2026-03-04">yesterday</span><b>Ana</b><i>metals</i><i>markets</i>
    <a class=more href="?id=7">More"""
    [item] = read(
        "page", html, item=".row", title="h3", link=".more", text="p", date=".when", author="b", tags="i"
    ).items
    assert (item.title, item.url, item.text[:14]) == (
        "Gold & tin",
        "https://a.example/press/list.php?id=7",
        "First.\nSecond.",
    )
    assert (item.published.day, item.author, item.tags, item.language) == (4, "Ana", ("metals", "markets"), "de")
    assert "select.title (h2) finds nothing in any item" in read("page", html, item=".row", title="h2").flaw


@pytest.mark.parametrize(
    ("html", "title", "url"),
    [
        ('<li><a href="1"><img src=a></a><a href="1">Gold</a>', "Gold", "https://a.example/press/1"),
        ('<li><a href="javascript:go()">Share</a> <a href="/2?utm_source=x">Gold</a>', "Gold", "https://a.example/2"),
        ('<base href="https://b.example/x/"><li><a href="3">Gold</a>', "Gold", "https://b.example/x/3"),
        ('<a href="#v4"><li>Gold</li></a>', "Gold", "https://a.example/press/list.php?page=1#v4"),
        ("<li>Gold<br>No link here", "Gold", ""),
    ],
)
def test_by_default_an_items_first_real_link_gives_its_title(html, title, url):
    assert [(item.title, item.url) for item in read("page", html, item="li").items] == [(title, url)]


def test_a_long_page_keeps_its_structure_and_its_declared_encoding():
    rows = "".join(f"<tr><td><a href='/{n}'>Café {n}</a></td><td><b>x</b></td></tr>" for n in range(4000))
    body = f"<meta charset=windows-1252><table>{rows}</table>".encode("cp1252")
    items = parse_document(body, "https://a.example/", "text/html", "page", {"item": "tr"}).items
    assert (len(items), items[-1].title) == (4000, "Café 3999")


def test_each_entry_of_a_json_list_alerts_once_and_an_empty_list_is_no_failure(server, watch):
    reader = watch("json", item="data.flaws[?score >= `9`]", id="ref", title="name", text="notes.summary")
    flaws = [
        {"ref": n, "name": f"Flaw {n}", "score": score, "notes": {"summary": "In gold"}}
        for n, score in enumerate((9.8, 3, "n/a", None, 10))
    ]
    for listed, new in ((flaws[1:3], 0), (flaws[:4], 1), (flaws, 1), (flaws[::-1], 0)):
        server.serve("/press/", json.dumps({"data": {"flaws": listed}}))
        result = reader.poll()
        assert (result.new, result.error) == (new, None)
    assert reader.alerts == ["Flaw 0", "Flaw 4"]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [({"error": "quota"}, "finds no list of items"), ("<html>Sign in", "not JSON"), ('{"list": [', "cut off")],
)
def test_an_answer_that_is_not_the_list_is_a_failure(body, complaint):
    with pytest.raises(SourceError, match=complaint):
        read("json", body, item="list", id="id")


def test_entries_that_cannot_be_known_again_are_named():
    feed = read("json", [{"id": 1, "t": "Gold"}, {"t": "Tin"}, None], item="@", id="id", title="t")
    assert ([item.title for item in feed.items], feed.flaw[-15:]) == (["Gold"], "in 2 of 3 items")


@pytest.mark.parametrize("date", [1772618400, 1772618400000, "1772618400", "2026-03-04T19:00:00+09:00"])
def test_a_date_may_be_a_number(date):
    [item] = read("json", {"id": 1, "at": date}, item="@", id="id", date="at").items
    assert item.published == datetime(2026, 3, 4, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("<p>Gold <b>rises</b></p>", "Gold rises"),
        ("A <script> tag in <b>names</b> steals gold", "A <script> tag in <b>names</b> steals gold"),
        ("Send `<img src=x>`.\n\nGold", "Send `<img src=x>`.\nGold"),
    ],
)
def test_html_in_a_field_is_read_but_quoted_markup_swallows_nothing(written, text):
    assert read("json", {"id": 1, "t": written}, item="@", id="id", text="t").items[0].text == text


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ('type = "page"\nselect = { item = "li[" }', "s.select.item: 'li[' is not a CSS selector"),
        ('type = "page"\nselect = { item = "li", title = "//h2" }', "s.select.title: '//h2' is not a CSS selector"),
        ('type = "page"\nselect = { title = "h2" }', "s.select: item is required"),
        ('type = "page"\nselect = { item = "li", titel = "h2" }', "titel"),
        ('type = "page"', "needs select"),
        ('select = { item = "li" }', 's.select: select needs type = "page"'),
        ('type = "json"\nselect = { item = "a[?", id = "id" }', "s.select.item: 'a[?' is not a JMESPath expression"),
        ('type = "json"\nselect = { item = "a", id = "$.id" }', "s.select.id: '$.id' is not a JMESPath expression"),
        ('type = "json"\nselect = { item = "a", id = "lower(id)" }', "s.select.id: JMESPath has no function lower()"),
        ('type = "json"\nselect = { item = "a", id = "join(id)" }', "takes 2 arguments, not 1"),
        ('type = "json"\nselect = { item = "a", title = "t" }', "needs an id or a link"),
        ('type = "mailbox"', "needs an imap"),
        ('type = "html"\nselect = { item = "li" }', "s.type"),
        ('headers = { "X Key" = "1" }', "is not the name of a header"),
    ],
)
def test_check_names_the_key_and_the_cause(write_config, cli, keys, complaint):
    write_config(f'[sources.s]\nurl = "https://a.example/"\n{keys}')
    assert complaint in cli("check", status=2).stderr


@pytest.fixture
def recipe(server, open_app):
    """Opens alertd on a recipe of the manual, pointed at the test's server."""

    def open_recipe(name, query):
        [source] = re.findall(rf"```toml\n(\[sources\.{name}\].*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
        return Reader(open_app(config_text(query, re.sub(r'url = ".*"', f'url = "{server.url("/list")}"', source))))

    return open_recipe


def test_the_recipe_for_exploited_vulnerabilities(server, recipe):
    def flaw(number, added, ransomware="Unknown"):
        names = {"vendorProject": "Acme", "product": "Gateway", "vulnerabilityName": "Acme Gateway Overflow"}
        details = {"shortDescription": "It has an overflow.", "knownRansomwareCampaignUse": ransomware, "cwes": []}
        return {"cveID": f"CVE-2026-{number}", "dateAdded": added, **names, **details}

    reader, old = recipe("kev", "acme ransomware"), flaw(1, "2022-01-01", "Known")
    for flaws in ([flaw(2, TODAY), old], [flaw(3, TODAY, "Known"), flaw(2, TODAY, "Known"), old]):
        server.serve("/list", json.dumps({"vulnerabilities": flaws}))
        reader.poll()
    assert reader.alerts == [f"CVE-2026-{number} Acme Gateway Overflow" for number in (2, 3)]
    assert reader.items[-1].url == "https://nvd.nist.gov/vuln/detail/CVE-2026-3"


def test_the_recipe_reads_the_whole_real_catalogue(server, recipe, public_data):
    catalogue = json.loads((public_data / "services" / "cisa-kev.json").read_bytes())
    reader, flaws = recipe("kev", "vulnerability"), catalogue["vulnerabilities"]
    for listed, expected in ((flaws[20:], (len(flaws) - 20, 0)), (flaws, (20, 20))):
        server.serve("/list", json.dumps(catalogue | {"vulnerabilities": listed}))
        result = reader.poll()
        assert (result.new, result.decisions, result.error) == (*expected, None)


def test_the_recipe_for_githubs_advisories(server, recipe):
    def advisory(id, severity, withdrawn_at=None):
        return {
            "ghsa_id": id,
            "html_url": f"https://github.com/advisories/{id}",
            "summary": f"Overflow {id}",
            "description": None,
            "severity": severity,
            "identifiers": [{"type": "GHSA", "value": id}, {"type": "CVE", "value": "CVE-2026-7"}],
            "published_at": f"{TODAY}T00:00:00Z",
            "withdrawn_at": withdrawn_at,
            "vulnerabilities": [{"package": {"ecosystem": "pip", "name": "goldlib"}}, {"package": None}],
        }

    server.serve(
        "/list", json.dumps([advisory("a", "critical"), advisory("b", "low"), advisory("c", "critical", TODAY)])
    )
    reader = recipe("advisories", "goldlib CVE-2026-7 tag:critical")
    assert (reader.poll().new, reader.alerts) == (2, ["Overflow a"])
    assert server.requests[0].headers.get_all("Accept") == ["application/vnd.github+json"]
