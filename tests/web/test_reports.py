import codecs
import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest

from alertd.app.spreadsheet import as_link, as_text

TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
STORY = "The central bank sold forty tonnes of its reserves on Monday, in the largest sale for a decade, dealers said."


def day(ago):
    return f"{TODAY - timedelta(ago):%Y-%m-%d}"


def sheet(text, separator=","):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff")), delimiter=separator))


@pytest.fixture(autouse=True)
def dated(site):
    site.add("old", "Gold in the old days", published=TODAY - timedelta(20, hours=-12))
    site.add("late", "Gold late in the evening", published=TODAY - timedelta(10, minutes=1))
    site.add("early", "Gold before breakfast", published=TODAY - timedelta(10))
    site.app.vote("ana", "gold", site.ids["old"], True)
    site.app.vote("ana", "gold", site.ids["album"], False)


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({"until": day(11)}, {"old", "late"}),
        ({"since": day(10), "until": day(10)}, {"early"}),
        ({"since": day(9)}, {"price", "mine", "album", "record"}),
        ({"voted": "yes"}, {"old"}),
        ({"voted": "no"}, {"album"}),
        ({"voted": "none", "until": day(1)}, {"late", "early"}),
        ({"voted": "not-no", "since": day(0)}, {"price", "mine", "record"}),
    ],
)
def test_the_list_the_spreadsheet_the_report_and_the_command_hold_the_same(site, ana, cli, filters, names):
    urls = {f"https://news.example/{name}" for name in names}
    page = ana.get(f"/topics/{site.gold.id}?" + "&".join(map("=".join, filters.items())))
    assert {link.attributes["href"] for link in page.select(".title a")} == urls
    assert {link.attributes["href"] for link in page.follow("Printable report").select(".story a")} == urls
    options = ["alerts", "ana/gold", *(f"--{name}={value}" for name, value in filters.items())]
    assert {json.loads(line)["url"] for line in cli(*options, "--json").stdout.splitlines()} == urls
    assert cli(*options, "--csv").stdout_bytes == page.follow("CSV").html.encode()
    assert {row["url"] for row in sheet(page.follow("CSV").html)} == urls


def test_days_are_those_of_the_readers_time_zone(site, cli):
    site.rewrite('"ana@example.org"', '"ana@example.org"\ntimezone = "Asia/Tokyo"')
    rows = sheet(cli("alerts", "ana/gold", "--csv", "--since", day(10), "--until", day(10)).stdout)
    assert [row["date"] for row in rows] == [f"{day(10)} 08:59", f"{day(10)} 09:00"]


@pytest.mark.parametrize(
    "form", ["%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", " %Y-%m-%dT12:00Z", "%Y-%m-%d 12:00"]
)
def test_dates_are_read_as_people_type_them(cli, form):
    typed = (TODAY - timedelta(20)).strftime(form)
    assert [
        row["vote"] for row in sheet(cli("alerts", "ana/gold", "--csv", "--since", typed, "--until", typed).stdout)
    ] == ["yes"]


@pytest.mark.parametrize(
    ("since", "until", "message"),
    [("3/4/2026", "", "not clear as a date"), ("2026-02-30", "", "2026-02-30"), ("2026-03", "2026-02", "ends")],
)
def test_a_wrong_range_is_named(site, ana, cli, since, until, message):
    assert message in cli("alerts", "--csv", "--since", since, "--until", until, status=2).stderr
    for path in ("", "/report", "/alerts.csv"):
        page = ana.get(f"/topics/{site.gold.id}{path}?since={since}&until={until}")
        assert page.status == 400 and message in page.text


@pytest.mark.parametrize(("since", "said"), [(day(400), True), ("0001-01-01", True), (day(30), False)])
def test_a_range_past_keep_is_pointed_out(site, ana, cli, since, said):
    printed = cli("alerts", "--csv", "--since", since)
    pages = [ana.get(f"/topics/{site.gold.id}{path}?since={since}").text for path in ("", "/report")]
    assert ["keeps items for 90 days" in text for text in (printed.stderr, *pages)] == [said] * 3
    assert len(sheet(printed.stdout)) > 7


@pytest.mark.parametrize(("option", "separator"), [("--csv", ","), ("--semicolons", ";")])
def test_a_spreadsheet_is_marked_as_utf_8_and_holds_no_formula(site, cli, option, separator):
    title = '=HYPERLINK("https://x.example","Zürich gold 金")'
    site.add("evil", title, "+1;=2+2,@SUM(A1)\n-3 " + "long " * 9000, author="\t@me")
    raw = cli("alerts", "ana/gold", option).stdout_bytes
    row = sheet(raw.decode(), separator)[-1]
    assert raw.startswith(codecs.BOM_UTF8) and raw.count(b"\n") == raw.count(b"\r\n") == 9
    assert (row["title"], row["author"], row["outlet"]) == (f"'{title}", "'@me", "news.example")
    assert len(row["text"]) < 1100
    for other in ",;":
        cells = [cell for line in csv.reader(io.StringIO(raw.decode()), delimiter=other) for cell in line]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


@pytest.mark.parametrize("text", ["-5% today", " =1", "＝1", "007", "1/2", "1E5", "TRUE", "MARCH1", "3 May 2026"])
def test_what_a_spreadsheet_would_convert_stays_text(text):
    assert as_text(text, ",") == f"'{text}"


def test_no_cell_is_longer_than_excel_allows():
    assert len(as_text("𝔤" * 40_000, ",").encode("utf-16-le")) // 2 < 32_767
    assert len(as_link("https://a.example/" + "x" * 40_000, ",")) < 32_767


def test_ordinary_text_and_links_are_left_usable():
    for text in ("Gold up 5%", 'A "quote", and; more', "May resigns", "2026 in review", ""):
        assert as_text(text, ",") == text
    assert as_link("https://a.example/@40.7,-74.0", ";") == "https://a.example/@40.7,%2D74.0"


def test_the_report_has_stories_a_chart_and_the_top_outlets(site, ana):
    for outlet in ("www.first.example", "second.example"):
        site.add(outlet, "Central bank sells forty tonnes of gold", STORY, url=f"https://{outlet}/sale")
    page = ana.get(f"/topics/{site.gold.id}/report")
    assert "9 alerts from 3 outlets" in page.text and "8 stories" in page.text
    assert page.texts(".story .meta")[0] == f"first.example · {TODAY.day} {TODAY:%b %Y} · also at second.example"
    assert page.texts(".story .snippet")[0] == STORY
    assert page.texts(".outlets dt, .outlets dd") == ["news.example", "7", "first.example", "1", "second.example", "1"]
    bars = [int(text.rpartition(" ")[2]) for text in page.texts("figure rect title")]
    assert bars == [1, *[0] * 8, 1, 1, *[0] * 9, 6]
    assert "8 alerts" in page.follow("Leave it out").text


@pytest.mark.parametrize(("ago", "step"), [(200, "week"), (1000, "month"), (9000, "year")])
def test_a_long_range_has_wider_bars(site, ana, ago, step):
    page = ana.get(f"/topics/{site.gold.id}/report?since={day(ago)}")
    bars = [int(text.rpartition(" ")[2]) for text in page.texts("figure rect title")]
    assert f"Alerts a {step}" in page.text and sum(bars) == 7 and len(bars) < 40
