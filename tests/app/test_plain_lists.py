import pytest

from alertd.app.import_export.plain_lists import read_list, read_spreadsheet


@pytest.mark.parametrize(
    ("cell", "query"),
    [
        ("Jira, Confluence", "Jira OR Confluence"),
        ("Jira;Confluence;", "Jira OR Confluence"),
        ("Jira\nConfluence", "Jira OR Confluence"),
        ('heat pumps, "Smith, Jones", Acme, Inc.', '(heat pumps) OR "Smith, Jones" OR (Acme, Inc.)'),
    ],
)
def test_a_cell_with_several_names_finds_any_of_them_and_says_so(cell, query):
    [entry] = read_spreadsheet('name,query\ntools,"{}"\n'.format(cell.replace('"', '""')))
    assert (entry.query, entry.notes) == (query, (f"read as alternatives: {query}",))


@pytest.mark.parametrize("line", ['"Jira, Confluence"', "10,000 jobs", "Acme, Inc.", "gold OR silver"])
def test_a_comma_that_parts_no_alternatives_is_left_alone(line):
    [entry] = read_list(line)
    assert (entry.query, entry.notes) == (line, ())


def test_a_comma_among_operators_is_kept_with_a_note():
    [entry] = read_list("Jira, Confluence -jobs")
    assert entry.query == "Jira, Confluence -jobs"
    assert "means AND" in entry.notes[0]
