"""`evaluate` and `tune` on labelled files."""

import json
import random
import re
from dataclasses import replace

import numpy as np
import pytest

from alertd.domain.item import Item
from alertd.learning.classifiers.corpus import divide, validation_parts
from alertd.learning.classifiers.spec import PARAMETERS, WORD_OPTIONS, parse_setup
from alertd.workbench.labelled import read_corpus
from alertd.workbench.supervised import LabelledFile
from alertd.workbench.terms import Terms, with_placeholders

BINARY = [["energy"], ["sport"], ["sport"]] * 30
ONE_OF = [["energy"], ["farming"], ["sport"]] * 30
ANY_OF = [["energy"], ["farming", "energy"], ["sport"], ["farming"], []] * 30


@pytest.fixture
def run(cli):
    return lambda *arguments: [json.loads(line) for line in cli(*arguments, "--json").stdout.splitlines()]


@pytest.mark.parametrize(("labels", "kind"), [(BINARY, "binary"), (ONE_OF, "one-of"), (ANY_OF, "any-of")])
def test_every_classifier_learns_every_kind_of_file(run, labelled_file, labels, kind):
    lines = run("evaluate", labelled_file(labels), "-c", "all")
    assert [line["classifier"] for line in lines] == list(PARAMETERS)
    assert {line["classifier"] for line in lines if line["micro_f1"] < 0.7} == set()
    assert {(line["kind"], "auc" in line) for line in lines} == {(kind, kind == "binary")}


def test_every_feature_option_works(run, labelled_file):
    setups = [f"logistic vocabulary=15 {name}={word}" for name, words in WORD_OPTIONS.items() for word in words]
    setups = [setup + " subset=cfs" * ("search" in setup) for setup in setups if "frequen" not in setup]
    lines = run("evaluate", labelled_file(BINARY), *(f"-c{setup}" for setup in setups))
    assert [setup for setup, line in zip(setups, lines, strict=True) if line["accuracy"] < 0.8] == []


def test_a_subset_search_names_its_terms(run, labelled_file):
    rows = [{"text": f"{'merger' if n % 2 else ''} filler{n % 5}", "labels": [n % 2]} for n in range(40)]
    [line] = run("evaluate", labelled_file(rows), "--subset", "consistency", "--search", "best-first")
    assert (line["terms"], line["accuracy"]) == (["merger"], 1)


@pytest.mark.parametrize(
    ("forms", "stop_words", "names"),
    [
        ("words", "none", ["batteries", "running", "the", "were"]),
        ("stems", "english", ["batteri", "run"]),
        ("lemmas", "english", ["battery", "run"]),
    ],
)
def test_word_forms_and_stop_words_decide_the_terms(forms, stop_words, names):
    terms = Terms.of([Item(title="Batteries", text="The batteries were running")], "en", forms, stop_words, "off")
    assert terms.names == names
    assert terms.counts[0, 0] == 3


def test_addresses_numbers_and_money_become_placeholders():
    text = "Pay $1,200.50 or 30 EUR to a.b@example.org at https://example.org/pay?id=7 in 14 days, mp3"
    expected = "Pay anymoney or anymoney to anyaddress at anyurl in anynumber days, mp3"
    assert with_placeholders(text).split() == expected.split()


@pytest.mark.parametrize("setup", ["auto", "knn vocabulary=9 min_count=2", "logistic stop_words=english subset=cfs"])
def test_nothing_is_fitted_on_test_items(labelled_file, setup):
    corpus = read_corpus(labelled_file(ONE_OF))
    [parts] = divide(corpus, 0.5, None, 0)
    items, truth = list(corpus.items), corpus.truth.copy()
    truth[parts.test] = np.roll(truth[parts.test], 1, axis=1)
    for row in parts.test[1:]:
        items[row] = Item(text="crude crude goal zebra!")
    first, second = (
        LabelledFile("", one, 0).predict(parse_setup(setup), parts).scores[0]
        for one in (corpus, replace(corpus, items=items, truth=truth))
    )
    assert first == pytest.approx(second)


def test_the_parts_are_disjoint_and_stratified(labelled_file):
    corpus = read_corpus(labelled_file(BINARY))
    folds = divide(corpus, 0.5, 10, 0)
    assert sorted(np.concatenate([parts.test for parts in folds])) == list(range(90))
    assert {tuple(corpus.truth[parts.test].sum(axis=0)) for parts in folds} == {(6, 3)}
    inner = validation_parts(corpus, folds[0].train, 0)
    assert sorted([*inner.train, *inner.test, *folds[0].test]) == list(range(90))
    assert divide(corpus, 0.5, 10, 1)[0].test.tolist() != folds[0].test.tolist()


def test_any_of_data_is_scored_on_the_labels_in_both_parts(run, labelled_file, write_text):
    rows = [{"text": write_text(*one), "labels": one, "split": part} for one in ANY_OF for part in ("train", "test")]
    rows += [{"text": "x", "labels": [part], "split": part} for part in ("train", "test")]
    [line] = run("evaluate", labelled_file([*rows, {"text": "x", "labels": ["sport"]}]))
    assert (list(line["labels"]), line["tested"]) == (["energy", "farming", "sport"], 151)


def test_a_class_that_training_lacks_counts_as_mistakes(run, labelled_file, write_text):
    rows = [{"text": write_text(*one), "labels": one, "split": "test"} for one in ONE_OF]
    rows += [{"text": write_text(*one), "labels": one, "split": "train"} for one in BINARY]
    assert run("evaluate", labelled_file(rows))[0]["accuracy"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("labels", [[["a"], ["b"]] * 4, [["a"], ["b"], ["c"]] * 3, [["a"], ["a", "b"], ["b"], []] * 2])
def test_a_tiny_file_of_like_texts_is_measured_with_a_warning(cli, labelled_file, labels, tmp_path):
    path = labelled_file([{"text": "same", "labels": one} for one in labels])
    assert "rough idea" in cli("evaluate", path, "-c", "all").stdout
    assert cli("evaluate", path, "--report", tmp_path / "report.html").stderr == ""


def test_the_report_stands_alone_and_labels_stay_text(cli, labelled_file, write_text, tmp_path):
    names = {"energy": "<script>x</script>", "sport": "\x1b[31mred"}
    path = labelled_file([{"text": write_text(label), "labels": [names[label]]} for [label] in BINARY])
    printed = cli("evaluate", path, "-c", "knn", "-c", "tree", "--report", tmp_path / "report.html").stdout
    page = (tmp_path / "report.html").read_text()
    assert "true \\ given" in printed
    assert "\x1b" not in printed
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|src=|href=|url\(", page)
    assert len(re.findall(r'<polyline class="line" points="\d', page)) == 2 * 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "-c", "svm"], "choose from auto, multinomial-nb"),
        (["evaluate", "--min-count", "999"], "no term is left"),
        (["evaluate", "--forms", "lemmas", "--language", "zh"], "no lemmas"),
        (["evaluate", "--folds", "3", "--test-size", "0.2"], "either"),
        (["evaluate", "--test-size", "0.99"], "too little to learn from"),
        (["tune", "--test-size", "0.9"], "too little to choose by"),
        (["tune", "-c", "knn min_count=999"], "no term is left"),
        (["tune", "--apply"], "USER/TOPIC"),
        (["tune", "-c", "auto"], "name another"),
    ],
)
def test_wrong_usage_gets_a_plain_message(cli, labelled_file, arguments, message):
    assert message in cli(*arguments, labelled_file(BINARY), status=2).stderr


def test_tune_finds_what_no_linear_classifier_can_learn(run, labelled_file):
    chance = random.Random(0)
    pairs = [(chance.choice(["north", "south"]), chance.choice(["east", "west"])) for _ in range(400)]
    rows = [{"text": f"{a} and so {b}", "labels": [(a == "north") == (b == "east")]} for a, b in pairs]
    [found] = run("tune", labelled_file(rows), "-c", "logistic", "-c", "rbf-svm gamma=2")
    assert found["beats_auto"]
    assert re.fullmatch(r"rbf-svm c=\d+ gamma=2", found["classifier"])
    assert (found["validated"], found["test"][0]["mistakes"]) == (50, 0)


def test_tune_keeps_auto_when_nothing_is_better(cli, labelled_file):
    assert "None beats auto" in cli("tune", labelled_file(ONE_OF), "-c", "multinomial-nb").stdout


def test_too_many_items_for_a_kernel_are_refused_and_tuning_goes_on(cli, run, labelled_file, monkeypatch):
    monkeypatch.setattr("alertd.learning.classifiers.methods.MOST_KERNEL_ITEMS", 20)
    path = labelled_file(BINARY)
    assert "at most 20 items" in cli("evaluate", path, "-c", "rbf-svm", status=2).stderr
    assert run("tune", path, "-c", "rbf-svm", "-c", "perceptron")[0]["classifier"].startswith("perceptron")


def test_auto_reaches_its_published_figure_on_lingspam(run, public_data):
    assert run("evaluate", public_data / "corpora" / "lingspam.jsonl.gz")[0]["right"] >= 256
