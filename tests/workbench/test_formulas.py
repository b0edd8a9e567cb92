"""Each formula against an example worked out on paper, or by other code."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import chi2_contingency
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import BernoulliNB

from alertd.learning.classifiers.corpus import k_folds
from alertd.learning.classifiers.merits import MERITS
from alertd.learning.classifiers.ranking import best_first, term_scores
from alertd.learning.classifiers.spec import Setup
from alertd.workbench.evaluation import Result
from alertd.workbench.measures import Outcome
from alertd.workbench.report import threshold_charts
from alertd.workbench.tuning import chance_of_lead


def one_hot(classes):
    return np.eye(max(classes) + 1, dtype=bool)[classes]


def column(*counts):
    return csr_array(np.array(counts, dtype=float)[:, None])


# Ten items, the first four positive. The term is in three of those and two others: the cells are 3, 2, 1, 4.
@pytest.mark.parametrize(
    ("ranking", "expected"),
    [
        ("chi-square", 1.666667),  # 10 (3·4 - 2·1)² / (5·5·4·6)
        ("chi-square-table", 1.666667),
        ("likelihood-ratio", 1.726092),  # 2 (3 ln 3/2 + 2 ln 2/3 + 1 ln 1/2 + 4 ln 4/3)
        ("information-gain", 0.124511),  # H(.4) - H(.6)/2 - H(.2)/2
        ("symmetric-uncertainty", 0.126346),  # 2 · 0.124511 / (1 + 0.970951)
        ("pmi", 0.233985),  # .4 log₂ 3/2, and nothing for the class that it avoids
        ("weighted-pmi", 0.701955),  # three times that
        ("frequency", 5),
    ],
)
def test_a_term_scores_as_worked_out(ranking, expected):
    counts, truth = column(7, 1, 1, 0, 1, 2, 0, 0, 0, 0), one_hot([1] * 4 + [0] * 6)
    assert term_scores(ranking, counts, truth)[0] == pytest.approx(expected, abs=1e-6)


def test_several_classes_are_averaged_by_size_or_put_in_one_table():
    classes = np.array([0] * 5 + [1] * 3 + [2] * 2)
    held = np.array([1, 1, 1, 1, 0, 1, 0, 0, 0, 0])
    counts, truth = column(*held), one_hot(classes)
    # Against the rest, the classes score 18/5, 10/21 and 5/2.
    assert term_scores("chi-square", counts, truth)[0] == pytest.approx(0.5 * 3.6 + 0.3 * 10 / 21 + 0.2 * 2.5)
    assert term_scores("chi-square-table", counts, truth)[0] == pytest.approx(
        chi2_contingency([[4, 1, 0], [1, 2, 2]])[0]
    )
    nats = sum((classes == c).mean() * mutual_info_score(classes == c, held) for c in range(3))
    assert term_scores("information-gain", counts, truth)[0] == pytest.approx(nats / np.log(2))


@pytest.mark.parametrize("ranking", ["chi-square", "chi-square-table", "pmi", "symmetric-uncertainty"])
def test_a_term_in_every_item_or_in_none_comes_last(ranking):
    counts = csr_array(np.array([[1, 0, 1], [1, 0, 1], [1, 0, 0], [1, 0, 0]], dtype=float))
    assert best_first(ranking, counts, one_hot([1, 1, 0, 0])).tolist() == [2, 0, 1]


# The class is the first term AND the second. The third is a copy of the first.
PRESENT = np.array([[0, 0, 0], [0, 1, 0], [1, 0, 1], [1, 1, 1]] * 6, dtype=bool)
CLASSES = np.array([0, 0, 0, 1] * 6)


def test_correlation_rewards_a_new_term_and_not_a_copy():
    merit, alone = MERITS["cfs"](PRESENT, CLASSES, 0), 0.343711  # 2 (0.811278 - 0.5) / (1 + 0.811278)
    assert merit(frozenset({0})) == pytest.approx(alone, abs=1e-6)
    assert merit(frozenset({0, 1})) == pytest.approx(2 * alone / 2**0.5, abs=1e-6)
    assert merit(frozenset({0, 2})) == pytest.approx(2 * alone / 4**0.5, abs=1e-6)


def test_consistency_counts_the_majority_of_each_pattern():
    merit = MERITS["consistency"](PRESENT, CLASSES, 0)
    assert [merit(frozenset(terms)) for terms in ([], [0], [0, 2], [0, 1])] == [0.75, 0.75, 0.75, 1]


def test_the_neighbours_wrapper_leaves_each_item_out():
    merit = MERITS["wrapper-knn"](PRESENT, CLASSES, 0)
    # By the first term alone, each of its twelve holders is outvoted six to five by the other class.
    assert [merit(frozenset(terms)) for terms in ([], [0], [0, 1])] == [0.75, 0.5, 1]


def test_the_bayes_wrapper_equals_fitting_on_the_subset_alone():
    chance = np.random.default_rng(1)
    classes = chance.integers(3, size=90)
    present = chance.random((90, 6)) < np.array([[0.2], [0.5], [0.7]])[classes]
    terms, right = present[:, [1, 3, 4]], 0
    for parts in k_folds(one_hot(classes), np.arange(90), 5, 0):
        model = BernoulliNB().fit(terms[parts.train], classes[parts.train])
        right += (model.predict(terms[parts.test]) == classes[parts.test]).sum()
    assert MERITS["wrapper-nb"](present, classes, 0)(frozenset({1, 3, 4})) == right / 90


def test_two_classes_are_measured_as_worked_out():
    scores = np.array([5, 3, 1, -2, 4, 2, -1, -3, -4, -5.0])
    found = Outcome("binary", ["no", "yes"], one_hot([1] * 4 + [0] * 6), np.column_stack([-scores, scores])).summary()
    expected = {"accuracy": 0.7, "precision": 3 / 5, "recall": 3 / 4, "f1": 2 / 3, "true_positive_rate": 3 / 4}
    expected |= {"true_negative_rate": 4 / 6, "false_positive_rate": 2 / 6, "micro_f1": 0.7}
    expected |= {"macro_f1": (2 / 3 + 8 / 11) / 2, "auc": (6 + 5 + 4 + 3) / 24}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["confusion"] == [[4, 2], [1, 3]]
    assert found["accuracy_interval"] == pytest.approx([0.3968, 0.8922], abs=1e-4)


def test_any_of_labels_are_measured_as_worked_out():
    truth = np.array([[1, 1], [1, 0], [1, 0], [0, 0]], dtype=bool)
    outcome = Outcome("any-of", ["a", "b"], truth, np.array([[1, -1], [1, -1], [1, 1], [-1, 1.0]]))
    found = outcome.summary()
    assert (found["micro_precision"], found["micro_recall"], found["micro_f1"]) == pytest.approx((3 / 5, 3 / 4, 2 / 3))
    assert (found["macro_f1"], found["accuracy"]) == (0.5, 0.25)
    assert outcome.mistakes.tolist() == [1, 0, 1, 1]


def test_one_rival_is_judged_by_the_sign_test():
    wins_and_losses = np.array([[1] * 8 + [-1] * 2 + [0] * 30])
    assert chance_of_lead(wins_and_losses, 0) == pytest.approx(56 / 1024, abs=0.01)
    assert chance_of_lead(np.zeros((3, 40)), 0) == 1


def test_a_lead_counts_for_less_when_many_rivals_were_tried():
    leads = np.kron(np.eye(10), np.ones(5))  # each rival differs from auto on five items of its own
    assert chance_of_lead(leads[:1], 0) == pytest.approx(1 / 32, abs=0.01)
    assert chance_of_lead(leads, 0) == pytest.approx(1 - (31 / 32) ** 10, abs=0.02)


def test_the_curves_of_two_thresholds_are_drawn_as_worked_out():
    scores = np.array([1, 1, 1, -1, 1, 1, -1, -1, -1, -1.0])
    outcome = Outcome("binary", ["no", "yes"], one_hot([1] * 4 + [0] * 6), np.column_stack([-scores, scores]))
    precision_recall, roc = threshold_charts([Result(Setup(), outcome, [])])
    assert precision_recall.lines[0] == [(1, 0.4), (0.75, 0.4), (0.75, 0.6), (0, 0.6)]
    assert roc.lines[0] == [(0, 0), (1 / 3, 0.75), (1, 1)]
