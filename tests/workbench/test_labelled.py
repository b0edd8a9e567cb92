import gzip

import pytest

from alertd.base.errors import UsageError
from alertd.workbench import labelled
from alertd.workbench.labelled import read_corpus

CSV = 'title,text,labels\nCafé,"Buy, now",spam\nPrize,"Two\nlines",spam\nLunch,At noon,ham\nPlan,Read it,ham\nHi,,ham\n'
JSON_LINES = """{"title": "Café", "text": "Buy, now", "labels": ["spam"]}
{"title": "Prize", "text": "Two\\nlines", "labels": ["spam"]}
{"title": "Lunch", "text": "At noon", "labels": ["ham"]}
{"title": "Plan", "text": "Read it", "labels": ["ham"]}
{"title": "Hi", "text": null, "labels": ["ham"]}
"""


@pytest.fixture
def read(tmp_path):
    def read_bytes(content, **options):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus(tmp_path / "file", **options)

    return read_bytes


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.encode("utf-8-sig"),
        CSV.encode("utf-16"),
        CSV.encode("cp1252"),
        CSV.replace("\n", "\r\n"),
        gzip.compress(CSV.encode()),
        "sep=;\nMail of May;;\n\n" + CSV.replace(",", ";").replace("; ", ", ") + ";;\n",
        CSV.replace(",", "\t").replace("\t ", ", "),
        CSV.replace("title,text,labels", "Subject, Body, Label ").replace('lines",spam', 'lines", SPAM '),
        CSV.replace(",spam", ",['spam']"),
        JSON_LINES,
        JSON_LINES.replace('["spam"]', '"spam"').replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        "[\n" + JSON_LINES.strip().replace("}\n", "},\n") + "\n]",
    ],
    ids=lambda _: "",
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    corpus = read(content)
    assert [item.title for item in corpus.items] == ["Café", "Prize", "Lunch", "Plan", "Hi"]
    assert [item.text.split() for item in corpus.items[:2]] == [["Buy,", "now"], ["Two", "lines"]]
    assert (corpus.kind, corpus.labels) == ("binary", ["ham", "spam"])
    assert corpus.truth[:, 1].tolist() == [True, True, False, False, False]


def test_a_cell_holds_several_labels_only_under_a_plural_heading(read):
    rows = 'a,"art, design"\nb,"art, design"\nc,law\nd,law\n'
    assert read("text,labels\n" + rows).labels == ["art", "design", "law"]
    assert read("text,label\n" + rows).labels == ["art, design", "law"]


def test_the_positive_class_says_yes_or_is_the_rarer(read):
    assert read("text,label\n" + "a,1\n" * 5 + "b,0\n" * 2).labels[1] == "1"
    assert read("text,label\n" + "a,work\n" * 5 + "b,junk\n" * 2).labels[1] == "junk"
    assert read("text,label\n" + "a,oil\n" * 5 + "b,\n" * 2).labels == ["not oil", "oil"]


def test_rows_without_a_part_are_left_out_of_a_split_file(read):
    content = "text,label,split,lang\na,x,Train,de-AT\nb,y,train,de\nc,x,dev,\nd,y,test,fr\ne,x,,en\n"
    corpus = read(content)
    assert (corpus.split, corpus.language) == (["train", "train", "validation", "test"], "de")
    assert len(read(content, use_split=False).items) == 5
    assert read(content, language="tr").language == "tr"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "neither JSON Lines nor CSV"),
        ("name,age\nana,3\n", "heading row"),
        (CSV + "Hello,dear, friend,spam\n", "line 8 has more cells"),
        (CSV + 'Hello,"dear,spam\nHi,you,ham\n', "line 8 opens a quotation mark"),
        (JSON_LINES + '{"title": "cut', "line 6 is not JSON"),
        (JSON_LINES + '{"title": "x"}', "line 6 has no labels"),
        (JSON_LINES + '{"labels": []}', "line 6 has neither a title nor a text"),
        (JSON_LINES + '{"text": "x", "labels": [{}]}', "line 6: a label must be text"),
        (JSON_LINES + '{"text": "x", "labels": [], "split": "tset"}', "line 6: split is 'tset'"),
        ('{"a":' * 100_000, "nested too deeply"),
        ("text,label\na,x\nb,x\nc,x\n", "too little to measure"),
        ("text,label\n" + "".join(f"a,{n}\n" for n in range(600)), "600 different labels"),
        (gzip.compress(CSV.encode())[:-12], "ended before"),
    ],
    ids=lambda _: "",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


def test_a_file_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(labelled, "MOST_BYTES", 1_000_000)
    with pytest.raises(UsageError, match="more than 1 MB"):
        read(gzip.compress(b" " * 2_000_000))
