"""Prints tables, JSON and progress. Text from feeds never reaches a terminal with its control characters."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click

from alertd.base.logs import clean as clean
from alertd.domain.item import StoredItem


def print_json(rows: Iterable[Mapping[str, Any]]) -> None:
    sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints plain columns, which suit `grep` too. The last is left ragged, so put long text there."""
    cells = [[clean("" if cell is None else str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [*(max(map(len, column)) for column in list(zip(*cells, strict=True))[:-1]), 0]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    click.echo("\n".join([click.style(lines[0], bold=True), *lines[1:]]))


def print_items(stored: Iterable[StoredItem]) -> None:
    rows = ((one.id, one.item.source, one.item.title or one.item.text[:80]) for one in stored)
    print_table(("id", "source", "title"), rows)


def warn(problem: str, lines: bool = False) -> None:
    """Prints a problem on standard error."""
    click.echo(f"alertd: {clean(problem, lines)}", err=True)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function that advances a bar, shown on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda steps: bar.advance(task, steps)
