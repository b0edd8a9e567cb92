"""Prints the workbench's results on a terminal, each from what `--json` would print."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from alertd.cli.output import clean, print_table

Summary = Mapping[str, Any]

_MOST_CONFUSED_LABELS = 25  # a wider matrix is left to the report
_RATES = {
    "precision": "precision",
    "recall (TPR)": "recall",
    "TNR": "true_negative_rate",
    "FPR": "false_positive_rate",
    "F1": "f1",
    "AUC": "auc",
}
_TRIED_SHOWN = 10


def _rates(summary: Summary, names: Iterable[str]) -> list[str]:
    return ["-" if summary[name] is None else f"{summary[name]:.4f}" for name in names]


def print_evaluation(method: str, summaries: Sequence[Summary]) -> None:
    click.echo(clean(method) + "\n")
    columns = {"micro P": "micro_precision", "micro R": "micro_recall", "micro F1": "micro_f1", "macro F1": "macro_f1"}
    columns = _RATES if summaries[0]["kind"] == "binary" else columns | {"macro AUC": "macro_auc"}
    rows = []
    for one in summaries:
        accuracy = "{:.4f} ({:.3f}-{:.3f})".format(one["accuracy"], *one["accuracy_interval"])
        rows.append([one["classifier"], one["right"], accuracy, *_rates(one, columns.values())])
    print_table(["classifier", "right", "accuracy (95%)", *columns], rows)
    for one in summaries:
        if "terms" in one:
            click.echo(clean(f"Terms of {one['classifier']}: {' '.join(one['terms'])}"))
    _print_labels(summaries[0])


def _print_labels(summary: Summary) -> None:
    labels = summary["labels"]
    click.echo(f"\nEach label under {summary['classifier']}:")
    rows = [[label, one["tp"] + one["fn"], *_rates(one, _RATES.values())] for label, one in labels.items()]
    for average in ("micro", "macro"):
        precision, recall, f1 = _rates(summary, [f"{average}_{name}" for name in ("precision", "recall", "f1")])
        rows.append([f"({average} average)", "", precision, recall, "", "", f1, ""])
    print_table(["label", "items", *_RATES], rows)
    if "confusion" in summary and len(labels) <= _MOST_CONFUSED_LABELS:
        click.echo()
        numbered = [
            [f"{n} {label}", *row] for n, (label, row) in enumerate(zip(labels, summary["confusion"], strict=True), 1)
        ]
        print_table(["true \\ given", *map(str, range(1, len(labels) + 1))], numbered)


def _print_briefs(briefs: Iterable[Summary]) -> None:
    rows = ([one["mistakes"], *_rates(one, ("accuracy", "f1")), one["classifier"]] for one in briefs)
    print_table(["mistakes", "accuracy", "F1", "classifier"], rows)


def print_tuning(target: str, summary: Summary) -> None:
    tried, best, chance = summary["tried"], summary["classifier"], f"p = {summary['p_value']:.3f}"
    click.echo(f"auto, and the best of {len(tried)} set-ups, on {summary['validated']:,} validation items:")
    _print_briefs([summary["auto"], *tried[:_TRIED_SHOWN]])
    if "test" in summary:
        click.echo("\nOn the test part:")
        _print_briefs(summary["test"])
    if not summary["beats_auto"]:
        verdict = f"None beats auto by more than chance ({chance}). Nothing was changed."
    elif summary["applied"]:
        verdict = f"{best} beats auto ({chance}), and is now the classifier of {target}."
    else:
        verdict = f"{best} beats auto ({chance})." + " Add --apply to use it." * ("test" not in summary)
    click.echo("\n" + clean(verdict))


def print_suggestions(summaries: Sequence[Summary]) -> None:
    if not summaries:
        click.echo("No edit that was tried makes this rule better. More votes may change that.")
    for one in summaries:
        click.echo(f"{click.style(clean(one['edit']), bold=True)}   F1 {one['gain']:+.2f}")
        click.echo(f"  query  {clean(one['query'])}")
        for change in ("adds", "drops"):
            for item in one[change]:
                click.echo(f"  {change:6} {clean(item['title'] or item['url'])[:100]}")
        click.echo()
