import codecs
from concurrent.futures import ThreadPoolExecutor

import pytest
import tomli
from hypothesis import given, settings
from hypothesis import strategies as st

from alertd.app.edit_config import editing
from alertd.base.errors import ConfigError
from alertd.config.document import TomlDocument

TOPICS = ("users", "ana", "topics")
TABLES = """\
# first
[sources.wire]

[users.ana]
email = "ana@example.org"

# about oil
[users.ana.topics.oil]
query = "oil"   # trailing
# mode = "exact"

# about gold
[users.ana.topics.gold]
query = '''gold
[not.a.header] # nor a comment'''
"""
LAYOUTS = {
    "tables": TABLES,
    "dotted": """\
# first
users.ana.email = "ana@example.org"
users.ana.topics.oil.query = "oil"   # trailing
users . "ana".topics.'gold'.query = "gold" """,
    "dotted in a table": """\
[users.ana]  # first
  topics.oil.query = "oil"   # trailing
  email = "ana@example.org"
  topics.gold.query = "gold"
""",
    "inline": """\
# first
[users]
ana = { email = "ana@example.org", topics = { oil = { query = "oil" }, gold.query = "gold" } }   # trailing
""",
    "inline topics": """\
[users.ana.topics]
oil = { query = "oil" }
gold = { query = "gold" }   # trailing
[users.ana]
email = "ana@example.org"
channels = [  # first
  "ntfy://a/#]",
]
""",
    "inline over several lines": """\
[users.ana]
email = "ana@example.org"   # trailing
topics = {
  # first
  oil = { query = "oil" },
  gold = { query = "gold", },
}
""",
    "out of order": """\
[users.ana.topics.oil]
query = "oil"   # trailing
[sources.wire]
# first
[users.ana]
email = "ana@example.org"
[[users.ana.channels]]
env = "CHANNEL"
[users.ana.topics.gold]
query = "gold"
""",
}
SMALL = '[users.ana]\nemail = "ana@example.org"\n[users.ana.topics.oil]\nquery = "oil"\n'
texts = st.text(st.characters(codec="utf-8") | st.sampled_from("\"'\\\n#[]{}=."))


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=25)
@given(name=texts, query=texts)
def test_any_text_stays_a_name_or_a_value_in_any_layout(layout, name, query):
    document, expected = TomlDocument(LAYOUTS[layout]), tomli.loads(LAYOUTS[layout])
    topics = expected["users"]["ana"]["topics"]
    document.set((*TOPICS, "oil", "query"), query)
    document.set((*TOPICS, "oil", "paused"), True)
    document.set(("users", "ana", "timezone"), "UTC")
    document.add_tables(TOPICS, {f"new{name}": {"query": query, "sources": ["a", query]}})
    document.rename((*TOPICS, "oil"), f"x{name}")
    del topics["oil"]
    topics |= {f"x{name}": {"query": query, "paused": True}, f"new{name}": {"query": query, "sources": ["a", query]}}
    expected["users"]["ana"]["timezone"] = "UTC"
    assert tomli.loads(str(document)) == expected
    assert str(document).count("# first") == 1 and "   # trailing" in str(document)

    document = TomlDocument(str(document))
    document.remove((*TOPICS, "gold"))
    del topics["gold"]
    assert tomli.loads(str(document)) == expected


def test_an_edit_changes_its_own_lines_and_no_others():
    document = TomlDocument(TABLES)
    document.set((*TOPICS, "oil", "query"), '"crude oil"')
    document.rename((*TOPICS, "oil"), "crude oil")
    document.add_tables(("sources",), {"lwn": {"url": "https://lwn.example/rss"}})
    assert str(document) == (
        TABLES.replace('"oil"', "'\"crude oil\"'")
        .replace("topics.oil", 'topics."crude oil"')
        .replace("wire]\n", 'wire]\n\n[sources.lwn]\nurl = "https://lwn.example/rss"\n')
    )


def test_removing_a_table_keeps_the_comments_above_the_next():
    document = TomlDocument(TABLES)
    document.remove((*TOPICS, "oil"))
    assert "# about gold\n[users.ana.topics.gold]" in str(document)


def test_windows_line_endings_and_the_byte_order_mark_are_kept(open_app, tmp_path):
    app, path = open_app(SMALL), tmp_path / "config.toml"
    path.write_bytes(codecs.BOM_UTF8 + SMALL.replace("\n", "\r\n").encode())
    with editing(app) as edit:
        edit.set((*TOPICS, "oil", "paused"), True)
    assert path.read_bytes() == codecs.BOM_UTF8 + f"{SMALL}paused = true\n".replace("\n", "\r\n").encode()
    assert app.roster.topic("ana", "oil").paused


def test_an_edit_goes_to_the_included_file_that_holds_the_user(open_app, write_config, tmp_path):
    included, main = write_config(SMALL, "users/ana.toml"), 'include = ["users/*.toml"]\n'
    with editing(open_app(main)) as edit:
        edit.add(TOPICS, {"gold": {"query": "gold"}})
    assert "topics.gold" in included.read_text()
    assert (tmp_path / "config.toml").read_text() == main


def test_an_included_file_takes_the_next_topic_after_its_last_is_removed(open_app, write_config):
    included = write_config('[users.ana.topics.oil]\nquery = "oil"\n', "ana.toml")
    app = open_app('include = "ana.toml"\n[users.ana]\nemail = "ana@example.org"\n')
    with editing(app) as edit:
        edit.remove((*TOPICS, "oil"))
    with editing(app) as edit:
        edit.add(TOPICS, {"gold": {"query": "gold"}})
    assert "topics.gold" in included.read_text()


@pytest.mark.parametrize(("key", "value"), [("query", "(oil"), ("digest", "sometimes"), ("sources", ["nowhere"])])
def test_an_edit_that_would_break_the_config_is_not_written(open_app, tmp_path, key, value):
    with pytest.raises(ConfigError, match=key), editing(open_app(SMALL)) as edit:
        edit.set((*TOPICS, "oil", key), value)
    assert (tmp_path / "config.toml").read_text() == SMALL


def test_a_name_can_be_renamed_away_twice_and_each_keeps_its_history(open_app):
    app, ids = open_app(SMALL), {}
    for name in ("crude", "olive"):
        ids[name] = app.roster.topic("ana", "oil").id
        with editing(app) as edit:
            edit.rename((*TOPICS, "oil"), name)
        with editing(app) as edit:
            edit.add(TOPICS, {"oil": {"query": "oil"}})
    assert {name: app.roster.topic("ana", name).id for name in ids} == ids
    assert app.roster.topic("ana", "oil").id not in ids.values()


def test_edits_from_two_processes_are_all_kept(open_app):
    apps = [open_app(SMALL), open_app(SMALL)]

    def add(number):
        with editing(apps[number % 2]) as edit:
            edit.add(TOPICS, {f"t{number}": {"query": "oil"}})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(8)))
    apps[0].reload()
    assert len(apps[0].roster.topics) == 9


def test_a_file_saved_during_an_edit_is_not_overwritten(open_app, write_config):
    with pytest.raises(ConfigError, match="changed meanwhile"), editing(open_app(SMALL)) as edit:
        edit.set((*TOPICS, "oil", "paused"), True)
        path = write_config(SMALL + "# mine\n")
    assert path.read_text().endswith("# mine\n")


def test_a_read_only_file_is_refused(open_app, tmp_path):
    app = open_app(SMALL)
    (tmp_path / "config.toml").chmod(0o444)
    with pytest.raises(ConfigError, match="read-only"), editing(app) as edit:
        edit.remove((*TOPICS, "oil"))
