"""Defines the commands `evaluate`, `tune` and `suggest`."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from alertd.base.errors import UsageError
from alertd.cli import workbench_tables as tables
from alertd.cli.common import json_option, open_app
from alertd.cli.output import print_json, progress
from alertd.learning.classifiers.spec import AUTO, PARAMETERS, RULE, WORD_OPTIONS, FeatureOptions, Setup, parse_setup
from alertd.text.languages import LANGUAGES

if TYPE_CHECKING:
    from alertd.learning.classifiers.corpus import Parts
    from alertd.workbench.subject import Subject

_FILE_ENDINGS = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt", ".gz")
_VOTE_FOLDS = 5
_FEATURE_HELP = {
    "weighting": "How a term's count becomes a number.",
    "forms": "Which forms of a word are one term.",
    "stop_words": "Leave out English function words, or the commonest words of any language.",
    "placeholders": "Read addresses, numbers and sums of money as one word each.",
    "min_count": "Leave out terms that fewer training items hold.",
    "vocabulary": "Keep only so many of the best-ranked terms.",
    "ranking": "How terms are ranked.",
    "subset": "Choose a small set of terms, scored in this way.",
    "search": "How that set is searched for.",
}


def _measuring_options(command: Callable[..., None]) -> Callable[..., None]:
    classifiers = f"{', '.join(PARAMETERS)} or all, with any options, as in 'knn k=5 vocabulary=500'. Repeatable."
    options = [
        click.argument("target", metavar="FILE|USER/TOPIC"),
        click.option("--classifier", "-c", "classifiers", multiple=True, metavar="SETUP", help=classifiers),
        click.option(
            "--test-size",
            type=click.FloatRange(0.01, 0.99),
            help="The share of the items to test on.  [default: 0.5 of a file]",
        ),
        click.option("--folds", type=click.IntRange(2, 100), help="Cross-validate.  [default: 5 for a topic]"),
        click.option("--ignore-split", is_flag=True, help="Use all of a file's rows, and divide them anew."),
        click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Of every random choice."),
        click.option("--language", type=click.Choice(list(LANGUAGES)), metavar="CODE", help="[default: a file's lang]"),
    ]
    for name, default in asdict(FeatureOptions()).items():
        kind = click.Choice(WORD_OPTIONS[name]) if name in WORD_OPTIONS else click.IntRange(1)
        flag = f"--{name.replace('_', '-')}"
        options.append(click.option(flag, type=kind, default=default, show_default=True, help=_FEATURE_HELP[name]))
    for option in reversed([*options, json_option]):
        command = option(command)
    return command


def _setups(classifiers: Sequence[str], given: dict[str, Any]) -> list[Setup]:
    features = FeatureOptions(**{name: given[name] for name in _FEATURE_HELP})
    texts = [text for one in classifiers for text in (PARAMETERS if one == "all" else [one])]
    try:
        return [Setup(RULE) if text == RULE else parse_setup(text, features) for text in texts]
    except ValueError as error:
        raise UsageError(str(error)) from None


def _is_file(target: str) -> bool:
    path = Path(target)
    return (path.exists() and not path.is_dir()) or target.lower().endswith(_FILE_ENDINGS) or target.count("/") > 1


def _open(target: str, given: dict[str, Any]) -> tuple["Subject", list["Parts"]]:
    from alertd.learning.classifiers.corpus import divide

    test_size, folds, seed = given["test_size"], given["folds"], given["seed"]
    if test_size and folds:
        raise UsageError("give either --test-size or --folds")
    subject: Subject
    if _is_file(target):
        from alertd.workbench.labelled import read_corpus
        from alertd.workbench.supervised import LabelledFile

        corpus = read_corpus(Path(target), given["language"], use_split=not given["ignore_split"])
        if corpus.split and (test_size or folds):
            click.echo("Using the file's own split; add --ignore-split to divide its rows anew.", err=True)
        subject = LabelledFile(Path(target).name, corpus, seed)
    else:
        from alertd.workbench.voted import TopicVotes

        if given["language"]:
            raise UsageError("--language is for files: a topic has its own")
        app = open_app()
        subject = TopicVotes(app, app.roster.topic_at(target))
        folds = folds or (None if test_size else _VOTE_FOLDS)
    return subject, divide(subject.corpus, test_size or 0.5, folds, seed)


@click.command()
@_measuring_options
@click.option("--report", "--html", type=click.Path(dir_okay=False, path_type=Path), help="Write an HTML report here.")
def evaluate(target: str, classifiers: Sequence[str], report: Path | None, as_json: bool, **given: Any) -> None:
    """Measure classifiers on a labelled file or a topic's votes."""
    from alertd.workbench import evaluation

    setups = _setups(classifiers or [AUTO], given)
    subject, division = _open(target, given)
    if not classifiers:
        setups = _setups(subject.usual_classifiers, given)
    with progress("Fitting", len(setups) * len(division)) as advance:
        results = [evaluation.evaluate(subject, setup, division, advance) for setup in setups]
    method = evaluation.describe(subject, division, results[0])
    if as_json:
        print_json(result.summary() for result in results)
    else:
        tables.print_evaluation(method, [result.summary() for result in results])
    if report:
        from alertd.workbench.report import STEPS_PER_SETUP, render_report

        with progress("Drawing curves", len(setups) * STEPS_PER_SETUP) as advance:
            page = render_report(subject, method, results, subject.validation(division), given["seed"], advance)
        try:
            report.write_text(page, encoding="utf-8", errors="replace")
        except OSError as error:
            raise UsageError(f"cannot write {report}: {error.strerror}") from None


@click.command()
@_measuring_options
@click.option("--apply", is_flag=True, help="Write the best into the topic, if it beats auto by more than chance.")
def tune(target: str, classifiers: Sequence[str], apply: bool, as_json: bool, **given: Any) -> None:
    """Search for a better classifier than auto."""
    from alertd.app.edit_config import set_classifier
    from alertd.workbench import evaluation, tuning

    if apply and _is_file(target):
        raise UsageError("--apply writes into a topic: name one as USER/TOPIC")
    setups = [setup for setup in _setups(classifiers or ["all"], given) if setup.classifier not in (AUTO, RULE)]
    if not setups:
        raise UsageError("auto is what the others are measured against: name another classifier, or none")
    subject, division = _open(target, given)
    grid, validation = list(tuning.parameter_grid(setups)), subject.validation(division)
    with progress("Trying", (1 + len(grid) + len(subject.variations)) * len(validation)) as advance:
        found = tuning.tune(subject, grid, validation, given["seed"], advance)
    summary = found.summary() | {"applied": apply and found.beats_auto}
    if _is_file(target):
        # Only the first fold's test part had no share in the choice.
        pair = (found.best.setup, found.auto.setup)
        summary["test"] = [evaluation.evaluate(subject, setup, division[:1]).brief() for setup in pair]
    elif summary["applied"]:
        app = open_app()
        set_classifier(app, app.roster.topic_at(target), str(found.best.setup))
    if as_json:
        print_json([summary])
    else:
        tables.print_tuning(target, summary)


@click.command()
@click.argument("path", metavar="USER/TOPIC")
@click.option(
    "--subset",
    type=click.Choice([RULE, *WORD_OPTIONS["subset"][1:]]),
    default=RULE,
    help="How a set of edits is scored.  [default: by the edited rule's F1]",
)
@click.option("--search", type=click.Choice(WORD_OPTIONS["search"]), default="forward", help=_FEATURE_HELP["search"])
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Of every random choice.")
@json_option
def suggest(path: str, subset: str, search: str, seed: int, as_json: bool) -> None:
    """Propose edits to a topic's rule, from its votes."""
    from alertd.workbench.suggest import Adviser

    app = open_app()
    suggestions = Adviser(app, app.roster.topic_at(path), seed).suggestions(subset, search)
    if as_json:
        print_json(suggestion.summary() for suggestion in suggestions)
    else:
        tables.print_suggestions([suggestion.summary() for suggestion in suggestions])
