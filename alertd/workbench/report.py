"""Renders an evaluation as one HTML page that needs no other file."""

from collections.abc import Sequence

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from sklearn.metrics import precision_recall_curve, roc_curve

from alertd.base.files import shipped
from alertd.learning.classifiers.corpus import Parts, Scores, Truth, learnable
from alertd.workbench import charts
from alertd.workbench.charts import Chart
from alertd.workbench.evaluation import SWEEPS, TRAINING_SHARES, Advance, Curve, Result, learning_curve, sweep
from alertd.workbench.measures import Outcome
from alertd.workbench.subject import Subject

STEPS_PER_SETUP = len(TRAINING_SHARES) + sum(map(len, SWEEPS.values()))
_SWEEP_TITLES = {
    "vocabulary": ("Accuracy by vocabulary size", "best-ranked terms kept"),
    "min_count": ("Accuracy by minimum count", "fewest training items that hold a term"),
}


def _pairs(outcome: Outcome) -> tuple[Truth, Scores]:
    """Returns the positive label's column, or else every pair of item and label, for the micro average."""
    columns = slice(1, 2) if outcome.kind == "binary" else slice(None)
    return outcome.truth[:, columns].ravel(), outcome.scores[:, columns].ravel()


def _threshold_curves(outcome: Outcome) -> tuple[Curve, Curve]:
    truth, scores = _pairs(outcome)
    if not learnable(truth):
        return [], []
    precision, recall, _ = precision_recall_curve(truth, scores, drop_intermediate=True)
    false_positive, true_positive, _ = roc_curve(truth, scores)
    # In steps: a straight line between two thresholds would promise a precision that neither gives.
    steps = zip(recall.repeat(2)[1:-1], precision[:-1].repeat(2), strict=True)
    return list(steps), list(zip(false_positive, true_positive, strict=True))


def threshold_charts(results: Sequence[Result]) -> list[Chart]:
    precision_recall, roc = zip(*(_threshold_curves(result.outcome) for result in results), strict=True)
    return [
        Chart("Precision and recall", "recall", "precision", precision_recall),
        Chart("ROC", "false positive rate", "true positive rate", roc),
    ]


def validation_charts(
    subject: Subject, results: Sequence[Result], validation: Sequence[Parts], seed: int, advance: Advance
) -> list[Chart]:
    """Draws the curves that people choose by, so a file's test part has no share in them."""
    lines = [learning_curve(subject, result.setup, validation, seed, advance) for result in results]
    found = [Chart("Learning curve", "training items", "accuracy", lines, by_count=True)]
    for option, (title, axis) in _SWEEP_TITLES.items():
        lines = [sweep(subject, result.setup, option, validation, advance) for result in results]
        found.append(Chart(title, axis, "accuracy", lines, by_count=True))
    return found


def render_report(
    subject: Subject, method: str, results: Sequence[Result], validation: Sequence[Parts], seed: int, advance: Advance
) -> str:
    loader = FileSystemLoader(shipped("templates") / "report")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return pages.get_template("report.html").render(
        name=subject.name,
        method=method,
        summaries=[result.summary() for result in results],
        threshold_charts=threshold_charts(results),
        validation_charts=validation_charts(subject, results, validation, seed, advance),
        plot=charts,
    )
