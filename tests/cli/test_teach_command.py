import json

import pytest

CONFIG = """
[sources.wire]
[users.ana]
email = "ana@example.org"
[users.ana.topics.pumps]
"""
BIBTEX = r"""% Exported by a reference manager
@string{en = "Energy"}
@Article{a,
  Title = {{Heat} pumps in {\"U}berlingen: 50% less {CO}$_2$ \& noise},
  journal = en,
  abstract = {We measure homes
    in winter.},
  keywords = {heating, noise},
  doi = {10.1234/a\_b}
}
@misc{a, title = "Geothermal loops", eprint = {2601.01234}, archivePrefix = {arXiv}}
"""
RIS = """Provider: A library

TY  - JOUR
T1  - Heat pumps in Überlingen: 50% less CO_2 & noise
N2  - We measure homes
in winter.
KW  - heating
KW  - noise
DO  - 10.1234/a_b
ER  -

TY - UNPB
TI - Geothermal loops
UR - https://arxiv.org/abs/2601.01234
"""
PUBMED = """PMID- 101
OWN - NLM
TI  - Heat pumps in Überlingen: 50% less
      CO_2 & noise
LID - S0000-1 [pii]
LID - 10.1234/a_b [doi]
AB  - We measure homes
      in winter.
FAU - Li, Bo
OT  - heating
OT  - noise
AID - 10.1234/a_b [doi]

PMID- 102
TI  - Geothermal loops
"""
ENDNOTE = """%0 Journal Article
%T Heat pumps in Überlingen: 50% less CO_2 & noise
%A Li, Bo
%X We measure homes in winter.
%K heating, noise
%R 10.1234/a_b

%0 Conference Proceedings
%T Geothermal loops
"""
PAPERS = [
    (
        "https://doi.org/10.1234/a_b",
        "Heat pumps in Überlingen: 50% less CO_2 & noise",
        "We measure homes in winter.\nheating, noise",
    ),
    ("https://arxiv.org/abs/2601.01234", "Geothermal loops", ""),
]
MAIL = "From: a@example.org\nSubject: Grants double\nDate: Mon, 4 Jan 2027 08:00:00 +0000\n\nHomes get more.\n"
PAGE = """<title>Grants double | The Daily Example</title><meta property="og:title" content="Grants double">
<nav>Sport Weather</nav><article><p>Households that swap a boiler for a heat pump will get twice as much from January,
the ministry said on Monday, as sales fell for a second year.</p></article>"""
HTML = {"Content-Type": "text/html"}


@pytest.fixture(autouse=True)
def config(write_config):
    return write_config(CONFIG)


@pytest.fixture
def listed(cli):
    def examples(*keys):
        rows = map(json.loads, cli("examples", "ana/pumps", "--json").stdout.splitlines())
        return [tuple(row[key] for key in keys or ("url", "title", "text")) for row in rows]

    return examples


@pytest.mark.parametrize("text", [BIBTEX, RIS, RIS.replace("  - ", "\xa0 – ")])
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_bibliography_gives_an_example_for_each_entry(cli, listed, tmp_path, text, encoding, ending):
    (tmp_path / "papers.txt").write_bytes(text.replace("\n", ending).encode(encoding))
    assert "2 examples" in cli("teach", "ana/pumps", tmp_path / "papers.txt").stdout
    assert listed() == PAPERS


@pytest.mark.parametrize("text", [PUBMED, ENDNOTE])
def test_pubmeds_and_endnotes_files_give_an_example_for_each_entry(cli, listed, text):
    cli("teach", "ana/pumps", "-", input=text.replace("\n", "\r\n"))
    assert listed() == [PAPERS[0], ("", "Geothermal loops", "")]


def test_a_topic_needs_its_user_only_if_others_have_one_of_that_name(cli, listed, config):
    cli("teach", "pumps", "--text", "Grants double")
    assert listed("title") == [("Grants double",)]
    assert "did you mean 'pumps'" in cli("examples", "pump", status=2).stderr
    config.write_text(f'{CONFIG}[users.bo]\nemail = "bo@example.org"\n[users.bo.topics.pumps]\n')
    assert "such as ana/pumps" in cli("examples", "pumps", status=2).stderr


def test_accents_as_a_mac_saves_them_make_no_second_example(cli, listed):
    cli("teach", "pumps", "--text", "Z\u00fcrich pays", "--text", "Zu\u0308rich pays")
    assert listed("title") == [("Zürich pays",)]


def test_a_browsers_bookmarks_are_fetched_and_a_list_of_feeds_points_to_import(cli, listed, server):
    url = server.route("/grants", lambda exchange: exchange.answer(PAGE, 200, HTML))
    marks = f'<!DOCTYPE NETSCAPE-Bookmark-file-1><H1>Bookmarks</H1><DL><DT><A HREF="{url}">One</A><A HREF="place:x">'
    cli("teach", "pumps", "-", input=marks)
    opml = '<opml><head><title>Feeds</title></head><body><outline xmlUrl="https://a.example/rss"/></body></opml>'
    assert "alertd import" in cli("teach", "pumps", "-", input=opml, status=1).stderr
    assert listed("url", "title") == [(url, "Grants double")]


def test_a_broken_entry_is_named_and_the_rest_are_taught(cli, listed):
    result = cli("teach", "ana/pumps", "-", input="@article{bad, title = {Unclosed\n" + BIBTEX, status=1)
    assert "line 1: this entry cannot be read" in result.stderr and listed() == PAPERS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("saved.eml", MAIL),
        ("inbox", f"From a@example.org Mon Jan  4 08:00:00 2027\n{MAIL}"),
        ("note.txt", "Grants double\n\nHomes get more.\n"),
        ("items.jsonl", '{"id": "1", "title": "Grants double", "text": "Homes get more."}'),
        ("library.csv", "Key;Title;Abstract Note\n1;Grants double;Homes get more.\n"),
        ("saved.html", "<title>Grants double</title><p>Homes get more.</p>"),
    ],
)
def test_a_folders_file_is_read_by_its_content(cli, listed, write_config, name, content):
    cli("teach", "ana/pumps", write_config(content, f"saved/{name}").parent, "--not")
    assert listed("title", "text", "relevant") == [("Grants double", "Homes get more.", False)]


def test_prose_that_begins_like_a_mail_is_text_and_dashes_divide_it(cli, listed):
    cli("teach", "ana/pumps", "--text", "From January grants double\n---\nDate: soon\nBoilers go.")
    assert listed() == [("", "From January grants double", ""), ("", "Date: soon", "Boilers go.")]


def test_addresses_are_fetched_and_those_that_fail_are_named(cli, listed, server):
    good, paper = server.serve("/a", PAGE.encode(), headers=HTML), server.url("/b")
    server.serve("/b", b"%PDF-1.7", headers={"Content-Type": "application/pdf"})
    listing = f"Reading list\n- {good}?utm_source=x\n- A paper: {paper}\n{server.url('/gone?token=hush')}\n"
    result = cli("teach", "ana/pumps", good, "-", input=listing, status=1)
    [(url, title, text)] = listed()
    assert (url, title) == (good, "Grants double") and "swap a boiler" in text and "Weather" not in text
    assert "application/pdf" in result.stderr and "404" in result.stderr and "hush" not in result.stderr


def test_an_address_that_is_stored_is_not_fetched(cli, listed, server):
    cli("ingest", "-", "--source", "wire", input=json.dumps({"url": server.url("/a"), "title": "Grants double"}))
    cli("teach", "ana/pumps", server.url("/a"))
    assert listed("title") == [("Grants double",)] and not server.requests


@pytest.mark.parametrize(
    ("content", "message"), [(b"%PDF-1.7\n\0\1", "not text"), (b"---", "found no example"), (b"\x1f\x8bxx", "input: ")]
)
def test_what_cannot_be_read_is_explained(cli, listed, content, message):
    assert message in cli("teach", "ana/pumps", "-", input=content, status=1).stderr and listed() == []


def test_a_mistyped_file_name_is_not_taken_for_an_address(cli):
    assert "neither a file nor an address" in cli("teach", "ana/pumps", "papers.bib", status=2).stderr


def test_examples_are_removed_all_or_none(cli, listed):
    cli("teach", "ana/pumps", "-", input=BIBTEX)
    assert "no example 9" in cli("examples", "ana/pumps", "--remove", 1, "--remove", 9, status=2).stderr
    cli("examples", "ana/pumps", "--remove", 1)
    assert listed() == PAPERS[1:] and "Geothermal loops" in cli("examples", "ana/pumps").stdout


def test_examples_are_exported_with_votes_and_imported_once(cli, listed, config):
    cli("teach", "ana/pumps", "-", "--not", input=BIBTEX)
    before, exported = listed("url", "title", "text", "relevant", "taught_at"), cli("export", "votes").stdout
    config.write_text('[storage]\ndirectory = "new"\n[users.ana]\nemail = "ana@example.org"\n')
    assert "1 topic, 2 examples" in cli("import", "-", input=exported).stdout
    assert "2 already here" in cli("import", "-", input=exported).stdout
    assert listed("url", "title", "text", "relevant", "taught_at") == before


@pytest.mark.parametrize("content", [BIBTEX, RIS, PUBMED, ENDNOTE, MAIL])
def test_import_points_to_teach_and_writes_nothing(cli, config, content):
    assert "alertd teach" in cli("import", "-", input=content, status=2).stderr and config.read_text() == CONFIG


def test_import_tells_articles_from_feeds(cli):
    articles = [
        "2027/01/pumps",
        "news/heat-pump-grants-double",
        "doi/10.1234/5",
        "a.html",
        "articles/s415",
        "38012345/",
    ]
    feeds = ["2027/01/feed", "heat-pump-news-today.xml", "posts.json", "ABC1234567", "my-fine-blog", "posts/"]
    result = cli("import", "-", input="\n".join(f"https://a.example/{path}" for path in articles + feeds), status=1)
    assert result.stderr.count("alertd teach") == 6 and "Added 6 sources" in result.stdout
    assert all(f"line {number}:" in result.stderr for number in range(1, 7))
