import io
import json
import shutil
import tomllib
import zipfile

import pytest

from alertd import Item

CONFIG = """# my notes
[sources.wire]
[users.ana]
email = "ana@example.org"
"""
OPML = """<?xml version="1.0" encoding="UTF-8"?>
<opml version="1.0"><head><title>Subscriptions</title></head><body>
<outline text="News"><outline text="Café & Co" type="rss" xmlUrl="https://a.example/feed?x=1&copy=2"/></outline>
<outline title="Second" xmlurl="feed://b.example/rss?a=1&amp;b=2"></outline>
<outline text="Again" xmlUrl="http://a.example/feed?x=1&amp;copy=2"/>
</body></opml>
"""


@pytest.fixture
def take_in(write_config, cli, tmp_path):
    path = write_config(CONFIG)

    def run(content, *options, name="file.txt", status=0):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        result = cli("import", tmp_path / name, *options, status=status)
        assert path.read_text().startswith("# my notes")
        config = tomllib.loads(path.read_text())
        urls = {name: source["url"] for name, source in config["sources"].items() if source}
        return urls, list(config["users"]["ana"].get("topics", {}).values()), result

    return run


@pytest.mark.parametrize(
    "saved",
    [
        OPML.encode(),
        OPML.replace("\n", "\r\n").encode("utf-8-sig"),
        OPML.replace("UTF-8", "UTF-16").encode("utf-16"),
        OPML.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    ],
)
def test_opml_is_read_as_readers_really_write_it_and_only_once(take_in, saved):
    expected = {"café-co": "https://a.example/feed?x=1&copy=2", "second": "https://b.example/rss?a=1&b=2"}
    assert take_in(saved)[0] == expected
    assert take_in(saved)[0] == expected


def test_a_wrong_name_or_odd_markup_in_opml_costs_no_other_feed(take_in):
    urls, _, result = take_in(OPML.replace('title="Second"', 'alertd:name="a/b"').replace("<body>", "<![x]>"), status=1)
    assert list(urls) == ["café-co"]
    assert "line 4: a name has" in result.stderr


def test_an_address_becomes_neither_a_topic_nor_a_name_that_shows_its_secret(take_in):
    _, topics, result = take_in("imaps://ana:hush@mail.example/INBOX\ngold\n", status=1)
    assert topics == [{"query": "gold"}] and "hush" not in result.output
    urls, _, _ = take_in('<opml><outline text="a.example/hush" xmlUrl="https://a.example/hush"/></opml>')
    assert list(urls) == ["a-example"]


def test_opml_cannot_name_a_local_file(take_in):
    urls, _, result = take_in(OPML.replace("feed://b.example/rss", "/etc/passwd"), status=1)
    assert list(urls) == ["café-co"]
    assert "line 4: not an http" in result.stderr


@pytest.mark.parametrize(
    "nest",
    [
        lambda alerts: alerts,
        lambda alerts: {"export": {"subscriptions": alerts}},
        lambda alerts: [
            {"search": {"query": a["query"]}, "to": [{"deliveryFrequency": a["delivery_frequency"]}]} for a in alerts
        ],
    ],
)
def test_a_google_alerts_export_is_read_in_any_nesting(take_in, nest):
    asked = {'"crude oil"': "HOURLY", "gold -medal": "WEEKLY", "tesla": "DAILY"}
    alerts = [{"query": query, "delivery_frequency": frequency, "language": "en"} for query, frequency in asked.items()]
    assert take_in(json.dumps(nest(alerts), indent=1))[1] == [
        {"query": '"crude oil"', "digest": "hourly"},
        {"query": "gold -medal", "digest": "mon 08:00"},
        {"query": "tesla"},
    ]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("list.txt", '"crude oil" OR opec\nnode.js\nhttps://a.example/rss\n'),
        ("list.md", '# Mine\r\n\r\n- "crude oil" OR opec  \r\n2. node.js\r\n* [Blog](https://a.example/rss)'),
        ("list.txt", '"crude oil" OR opec\nnode.js\na.example/rss\nnode.js'.encode("utf-16")),
        ("list.csv", '"""crude oil"" OR opec"\nnode.js\nhttps://a.example/rss\n'),
        (
            "list.csv",
            'My alerts;;\n;;\nName;Query;URL\noil;"""crude oil"" OR opec";\njs;node.js;\nblog;;https://a.example/rss',
        ),
    ],
)
def test_a_plain_list_gives_the_same_however_it_was_saved(take_in, name, saved):
    urls, topics, _ = take_in(saved, name=name)
    assert list(urls.values()) == ["https://a.example/rss"]
    assert topics == [{"query": '"crude oil" OR opec'}, {"query": "node.js"}]


def test_json_pasted_with_a_comment_or_a_code_fence_is_still_json(take_in):
    assert take_in('// mine\n```json\n[{"query": "gold"}]\n```\n')[1] == [{"query": "gold"}]


def test_a_wrong_line_is_named_and_the_rest_goes_in(take_in):
    _, topics, result = take_in("gold\n(oil OR\nwheat", status=1)
    assert [topic["query"] for topic in topics] == ["gold", "wheat"]
    assert "line 2" in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no feed, query or vote"),
        ('{"alerts": [', "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        (OPML[:200], "cut off"),
        ("<html></html>", "not OPML"),
        (b"PK\x03\x04\x14\0\0\0", "not plain text"),
    ],
    ids=range(6),
)
def test_an_unreadable_file_changes_nothing(take_in, content, cause):
    urls, topics, result = take_in(content, status=2)
    assert (urls, topics) == ({}, [])
    assert cause in result.stderr


def test_a_pasted_query_is_written_with_plain_spaces(take_in):
    assert take_in("gold\xa0OR\xa0 silver")[1] == [{"query": "gold OR silver"}]


def test_a_dry_run_changes_nothing(take_in):
    _, topics, result = take_in("gold", "--dry-run")
    assert topics == []
    assert "Would add 1 topic" in result.stdout


def test_exported_feeds_come_back_with_their_settings_but_not_their_logins(write_config, cli, tmp_path):
    feed = '[sources."R&D"]\nurl = "https://me:s3cret@a.example/?a=1&b=2"\nevery = "6h"\nusers = ["ana"]'
    write_config(CONFIG + feed)
    exported = cli("export").stdout_bytes
    assert b"s3cret" not in exported
    path = write_config(CONFIG)
    cli("import", "-", input=exported)
    assert tomllib.loads(path.read_text())["sources"]["R&D"] == {
        "url": "https://a.example/?a=1&b=2",
        "every": "6h",
        "users": ["ana"],
    }


def test_exported_votes_come_back_into_an_empty_install_for_their_owner_alone(open_app, write_config, cli, tmp_path):
    others = '[users.bo]\nemail = "bo@example.org"\n[users.bo.topics.gold]\nquery = "gold"\n'
    app = open_app(CONFIG + '[users.ana.topics.gold]\nquery = "gold"\nlanguage = "de"')
    news = [Item(url=f"https://a.example/{n}", title=f"gold {n}", text="line\u2028two", tags=["x"]) for n in range(4)]
    for decision in app.ingest(news, source="wire"):
        app.vote("ana", "gold", decision.item_id, relevant=decision.item_id % 2 == 0)
    cli("export", "votes", "-o", tmp_path / "votes.jsonl")
    app.close()
    shutil.rmtree(tmp_path / "data")
    write_config(CONFIG + others)

    assert "1 topic, 4 votes" in cli("import", tmp_path / "votes.jsonl").stdout
    assert "4 already here" in cli("import", tmp_path / "votes.jsonl").stdout
    original = (tmp_path / "votes.jsonl").read_text()
    assert cli("export", "votes").stdout == original.replace('"source":"wire"', '"source":"imported/ana"')
    assert cli("alerts", "--json").stdout == ""
    cli("vote", "bo/gold", 1, "yes", status=2)


def takeout(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content if isinstance(content, str) else json.dumps(content))
    return archive.getvalue()


@pytest.mark.parametrize("member", ["Takeout/Alerts/SubscribedAlerts.json", "Takeout/快訊/訂閱.json"])
def test_a_takeout_zip_gives_its_alerts_and_nothing_of_the_search_history(take_in, member):
    members = {
        member: [{"query": "gold", "delivery_frequency": "HOURLY"}],
        "Takeout/Search/history.json": [{"query": "a private question"}],
        "Takeout/archive_browser.html": "<html>",
        "__MACOSX/Takeout/Alerts/._SubscribedAlerts.json": "\0\5",
    }
    assert take_in(takeout(members), name="takeout.zip")[1] == [{"query": "gold", "digest": "hourly"}]
    del members[member]
    assert "holds no Google Alerts" in take_in(takeout(members), status=2)[2].stderr


@pytest.mark.parametrize(
    ("frequency", "time", "digest"),
    [
        ("DAILY", "17:30", "daily 17:30"),
        ("DAILY", 6, "daily 06:00"),
        ("DAILY", {"hour": 6.0}, "daily 06:00"),
        ("DAILY", "5 PM", "daily 17:00"),
        ("DAILY", "09:00:00+02:00", "daily 07:00"),
        ("DAILY", "09:00 GMT+2", "daily 07:00"),
        ("WEEKLY", "Friday 7:00 AM Asia/Tokyo", "thu 22:00"),
        ("WEEKLY", {"hour": 14, "day_of_week": "WEDNESDAY", "timezone": "Asia/Kolkata"}, "wed 08:30"),
        ("WEEKLY", {"timeOfDay": {"hours": 9, "minutes": 15}, "dayOfWeek": 7, "timeZone": {"id": "UTC"}}, "sun 09:15"),
        ("WEEKLY", {"time_of_day": "06:00:00", "weekday": "TUESDAY"}, "tue 06:00"),
        ("DAILY", {"time_of_day": {}, "time_zone": "Asia/Tokyo"}, "daily 15:00"),
    ],
)
def test_the_delivery_time_is_kept_in_the_users_time_zone(take_in, frequency, time, digest):
    alert = {"query": "gold", "delivery_frequency": frequency, "delivery_time": time}
    assert take_in(json.dumps([alert]))[1] == [{"query": "gold", "digest": digest}]


def test_what_cannot_be_kept_of_an_alert_is_said(take_in):
    alert = {"query": "gold", "delivery_frequency": "DAILY", "delivery_time": "soon", "apply_region_restrict": True}
    _, topics, result = take_in(json.dumps([alert]))
    assert topics == [{"query": "gold"}]
    assert "delivery time cannot be read" in result.stderr and "not restricted to one region" in result.stderr


def test_each_operator_that_would_never_match_is_named(take_in):
    refused = {
        "laptop $300..$500 source:reuters filetype:pdf": ["$300..$500", "source:reuters", "filetype:pdf"],
        'budget (2020..2024 OR ~deficit) -source:"Daily Mail"': ["2020..2024", "~deficit", 'source:"Daily Mail"'],
    }
    kept = ["gold source:wire", '"1..2 source:x"', "wait... what", "python 3.12"]
    _, topics, result = take_in("\n".join([*refused, *kept]), status=1)
    assert [topic["query"] for topic in topics] == kept
    for line, operators in zip(result.stderr.splitlines(), refused.values(), strict=True):
        assert all(operator in line.rpartition(" in: ")[0] for operator in operators)


@pytest.mark.parametrize(
    "attributes",
    [
        'text="Notes" description="See <a href="https://b.example/" title="x">this</a> page"',
        'text="<b>Notes</b>" description="<p>One<br/>two</p><img src="a.png" />"',
        'description="a<b, and "quoted" > c" text="Notes"',
        "text='Notes' description='It's <i>new</i>'",
    ],
)
def test_an_outline_with_raw_html_in_an_attribute_is_imported(take_in, attributes):
    outlines = f'<outline {attributes} xmlUrl="https://a.example/rss"/><!-- <outline xmlUrl="https://c.example/"/> -->'
    assert take_in(f"<opml><body>{outlines}</body></opml>")[0] == {"notes": "https://a.example/rss"}


def test_an_outline_whose_address_cannot_be_read_is_named(take_in):
    _, _, result = take_in('<opml>\n<outline text="a" xmlUrl="https://a.example/rss/>\n</opml>', status=1)
    assert "line 2" in result.stderr
