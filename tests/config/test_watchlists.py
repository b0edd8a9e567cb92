from urllib.parse import unquote

import pytest

from alertd import Alertd, Item
from alertd.base.errors import ConfigError, QueryError
from alertd.config.watchlists import names_in_file
from alertd.workspace.search import search

USERS = '[sources.wire]\n[users.ana]\nemail = "ana@example.org"\n[users.bo]\nemail = "bo@example.org"\n'
NAMES = ["Acme, Inc.", "Société Générale", 'The "Best" Co']


def write(folder, lists, query="list:vendors", user="ana"):
    path = folder / "config.toml"
    path.write_text(f"{USERS}[users.{user}.topics.t]\nquery = '{query}'\n[lists]\n{lists}\n")
    return path


def alerts(app, *titles):
    items = [Item(url=f"https://a.example/{title}", title=title) for title in titles]
    return [unquote(decision.url).rpartition("/")[2] for decision in app.ingest(items, "wire")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("file", "column", "text"),
    [
        ("a.txt", None, 'Acme, Inc.\r\n\r\n  Société Générale \r\nThe "Best" Co'),
        ("a.txt", None, '# ours\n- Acme, Inc.\n- Société Générale\n- The "Best" Co\n'),
        ("a.csv", None, 'Acme, Inc.\nSociété Générale\nThe "Best" Co\n'),
        ("a.csv", None, 'Vendor\r"Acme, Inc."\rSociété Générale\r"The ""Best"" Co"\r'),
        ("a.csv", None, 'sep=;\nAcme, Inc.;;\nSociété Générale;;\n;;\n"The ""Best"" Co";;\n'),
        ("a.csv", None, 'Id,Company name\n1,"Acme, Inc."\n2,Société Générale\n3,"The ""Best"" Co"\n'),
        ("a.csv", "firma", 'Kunden 2026;\n;\nNr;Firma \n1;Acme, Inc.\n2;Société Générale\n3;"The ""Best"" Co"\n'),
        ("a.csv", None, 'Our report\n""\nVendor\n"Acme, Inc."\nSociété Générale\n#N/A\n"The ""Best"" Co"\n'),
        ("a.csv", None, '```csv\nVendor\n"Acme, Inc."\nSociété Générale\n"The ""Best"" Co"\n```\n'),
        ("a.txt", None, 'Name,Seats\n"Acme, Inc.",1\nSociété Générale,2\n"The ""Best"" Co",3\nTotal,6\n'),
        ("a.txt", None, 'Acme, Inc., Société Générale; The "Best" Co\n'),
        ("a.txt", "Name", 'Name\tCity\nAcme, Inc.\tOslo\nSociété Générale\tParis\n"The ""Best"" Co"\t\n'),
    ],
)
def test_a_file_gives_the_same_names_however_it_was_saved(file, column, text, encoding):
    assert names_in_file(text.encode(encoding), file, column) == NAMES


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Acme, Inc.\nBolt, Ltd\n", ["Acme, Inc.", "Bolt, Ltd"]),
        ("Acme\nBrand\nTotal\n", ["Acme", "Brand", "Total"]),
        ("Name,Country\nAcme,US\nTotal,FR\n", ["Acme", "Total"]),
        ('"Bed, Bath & Beyond"', ["Bed, Bath & Beyond"]),
    ],
)
def test_a_name_is_not_taken_for_a_part_of_the_table(text, names):
    assert names_in_file(text.encode(), "a.csv", None) == names


@pytest.mark.parametrize("query", ["list:vendors", "flaw -list:vendors", "list:vendors NEAR/1 flaw"])
def test_a_search_with_a_long_list_finds_what_the_topic_does(tmp_path, query):
    (tmp_path / "v.txt").write_text("\n".join(f"Maker No{number}" for number in range(3000)))
    with Alertd.open(write(tmp_path, "vendors = { file = 'v.txt' }", query)) as app:
        alerted = alerts(app, "Maker No7 flaw", "Maker flaw")
        found = search(app.db, app.roster.topic("ana", "t").user, query, "en").items
        assert (
            [stored.item.title for stored in found] == alerted == ["Maker flaw" if "-" in query else "Maker No7 flaw"]
        )


@pytest.mark.parametrize(
    ("lists", "content", "cause"),
    [
        ("vendor = ['Jira']", b"", "no list “vendors”(?s:.*)Did you mean vendor"),
        ("vendors = { names = ['Jira'], users = ['bo'] }", b"", "no list “vendors” that is open to you"),
        ("vendors = { names = ['Jira'], users = ['boo'] }", b"", "no user 'boo'"),
        ("vendors = []", b"", "lists.vendors: the list has no names"),
        ("vendors = 'v.csv'", b"", "or a file, as in"),
        ("vendors = ['a']\nVendors = ['b']", b"", "cannot tell this name"),
        ("vendors = { file = 'other.csv' }", b"", "cannot read .*other.csv: No such file"),
        ("vendors = { file = 'v.csv' }", b"\n-\n,,\n", "v.csv: the list has no names"),
        ("vendors = { file = 'v.csv' }", b"Name\n", "v.csv: the list has no names"),
        ("vendors = { file = 'v.csv' }", b"PK\x03\x04\x00\x00", "save the spreadsheet as CSV"),
        ("vendors = { file = 'v.csv' }", b"Firma,Ort\nAcme,Oslo\n", "several columns.*'Firma', 'Ort'"),
        ("vendors = { file = 'v.csv' }", b"Vendor,Product\nAcme,Anvil\n", "which column.*'Vendor', 'Product'"),
        ("vendors = { file = 'v.csv', column = 'Nmae' }", b"Name,City\nAcme,Oslo\n", "did you mean 'Name'"),
    ],
)
def test_a_wrong_list_is_an_error_that_names_the_cause(tmp_path, lists, content, cause):
    (tmp_path / "v.csv").write_bytes(content)
    with pytest.raises(ConfigError, match=cause):
        Alertd.open(write(tmp_path, lists))


def test_a_changed_file_is_read_again_and_a_broken_one_leaves_the_last_good_list(tmp_path):
    file = tmp_path / "v.txt"
    file.write_text("Jira\n")
    with Alertd.open(write(tmp_path, "vendors = { file = 'v.txt' }")) as app:
        assert alerts(app, "Jira flaw", "Fortinet flaw") == ["Jira flaw"]
        file.write_text("Fortinet\n")
        assert app.reload()
        assert alerts(app, "Jira down", "Fortinet down") == ["Fortinet down"]
        for spoil in (lambda: file.write_text(""), file.unlink):
            spoil()
            assert not app.reload()
            assert "v.txt" in str(app.config_error)
        assert alerts(app, "Fortinet patch") == ["Fortinet patch"]
        file.write_text("Okta\n")
        assert app.reload()
        assert (alerts(app, "Okta sold"), app.config_error) == (["Okta sold"], None)


def test_a_file_that_comes_after_its_entry_is_taken_up(tmp_path):
    with Alertd.open(write(tmp_path, "vendors = ['Jira']")) as app:
        write(tmp_path, "vendors = { file = 'late.txt' }")
        assert not app.reload()
        (tmp_path / "late.txt").write_text("Okta\n")
        assert app.reload()
        assert alerts(app, "Okta sold", "Jira down") == ["Okta sold"]


def test_a_stored_query_is_checked_again_when_its_list_goes(tmp_path):
    Alertd.open(write(tmp_path, "vendors = ['Jira']")).close()
    with pytest.raises(ConfigError, match="no list “vendors”"):
        Alertd.open(write(tmp_path, ""))


def test_each_user_has_their_own_list_of_a_name(tmp_path):
    own = "[users.bo.lists]\nvendors = ['Okta']\n[users.bo.topics.t]\nquery = 'list:vendors'"
    with Alertd.open(write(tmp_path, f"vendors = ['Jira']\nours = {{ names = ['x'], users = ['ana'] }}\n{own}")) as app:
        decided = app.ingest([Item(url=f"https://a.example/{name}", title=name) for name in ("Jira", "Okta")], "wire")
        assert {(one.user, one.url[-4:]) for one in decided} == {("ana", "Jira"), ("bo", "Okta")}
        bo = app.roster.user("bo")
        assert [one.item.title for one in search(app.db, bo, "list:vendors", "en").items] == ["Okta"]
        with pytest.raises(QueryError, match="open to you") as refusal:
            search(app.db, bo, "list:our", "en")
        assert "ours" not in str(refusal.value)
