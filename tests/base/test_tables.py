import pytest

from alertd.base.errors import UsageError
from alertd.base.tables import read_table


def read(text):
    heading, rows = read_table(text, lambda cells: "Name" in cells)
    return heading, [row.cells for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        'Name,City\n"Acme, Inc.",Oslo\nBolt,\n',
        "sep=;\r\nClients;\r\n;\r\nName;City\r\nAcme, Inc.;Oslo\r\n# a remark\r\nName;City\r\nBolt\r\n\x1a",
        '"Name"\t"City"\r Acme, Inc. \tOslo\rBolt\t\t',
        "```csv\nName;City\nAcme, Inc.;Oslo\nBolt;\n```\n",
        "Name|City\nAcme, Inc.|Oslo\nBolt|",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert read(text) == (["Name", "City"], [["Acme, Inc.", "Oslo"], ["Bolt", ""]])


def test_a_single_column_is_not_cut_at_commas():
    assert read('Name\nAcme, Inc.\n"Bolt; Sons"\n') == (["Name"], [["Acme, Inc."], ["Bolt; Sons"]])


def test_a_table_without_a_heading_gives_every_row():
    assert read("Acme;Oslo\n#MeToo;Paris") == ([], [["Acme", "Oslo"], ["#MeToo", "Paris"]])
    assert read("") == ([], [])


@pytest.mark.parametrize(
    ("text", "cause"), [("Name,City\nAcme, Inc.,Oslo", "line 2 has more cells"), ('Name\n"Acme\nBolt', "line 2 opens")]
)
def test_a_row_whose_cells_cannot_be_told_apart_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        read(text)
