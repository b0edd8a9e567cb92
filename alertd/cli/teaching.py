"""Defines the commands `teach` and `examples`."""

import os
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import IO

import click

from alertd.base.errors import UsageError
from alertd.base.wording import counted, shorten
from alertd.cli.common import json_option, open_app
from alertd.cli.output import clean, print_json, print_table, warn


@click.command()
@click.argument("topic", metavar="USER/TOPIC")
@click.argument("given", metavar="FILE_OR_URL...", nargs=-1)
@click.option("--not", "unwanted", is_flag=True, help="These are examples of what you do not want.")
@click.option("--text", "texts", multiple=True, metavar="TEXT", help="An example in your own words.")
@json_option
def teach(topic: str, given: tuple[str, ...], unwanted: bool, texts: tuple[str, ...], as_json: bool) -> None:
    """Give a topic examples: addresses, DOIs, text, BibTeX, RIS or saved mail. A folder gives its files."""
    from alertd.app.teaching.handing_in import teach_from

    if not (given or texts):
        raise UsageError("name a file, a folder or an address; - is standard input")
    app = open_app()
    found = app.roster.topic_at(topic)
    result = teach_from(app, found, _files(given, texts), not unwanted, on_site=False)
    for problem in result.problems:
        warn(problem)
    if as_json:
        print_json([vars(result)])
    else:
        kind = "not wanted" if unwanted else "wanted"
        left_out = f"; {len(result.problems):,} left out" if result.problems else ""
        click.echo(clean(f"Taught {found.path} {counted(result.taught, 'example')} of what is {kind}{left_out}."))
    if result.taught and found.mode == "exact":
        warn('this topic has mode = "exact", so it learns nothing until you change that')
    if result.problems:
        sys.exit(1)


def _files(given: tuple[str, ...], texts: tuple[str, ...]) -> Iterator[tuple[str, IO[bytes]]]:
    from alertd.app.teaching.reading import as_address

    for name in given:
        if name == "-":
            yield "standard input", sys.stdin.buffer
        elif os.path.lexists(name):
            yield from _opened(Path(name))
        elif address := as_address(name):
            yield "an address", BytesIO(address.encode())
        else:
            raise UsageError(f"{shorten(name, 100)} is neither a file nor an address; pass words with --text")
    yield from (("--text", BytesIO(text.encode())) for text in texts)


def _opened(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    try:
        if path.is_dir():
            for child in sorted(path.iterdir()):
                if not child.name.startswith(".") and (child.is_file() or not child.is_symlink()):
                    yield from _opened(child)
        else:
            with path.open("rb") as file:
                yield click.format_filename(path), file
    except OSError as error:
        raise UsageError(f"cannot read {click.format_filename(path)}: {error.strerror}") from None


@click.command()
@click.argument("topic", metavar="USER/TOPIC")
@click.option("--remove", "ids", multiple=True, type=int, metavar="ID", help="Remove this example.")
@click.option("--remove-all", is_flag=True, help="Remove every example of the topic.")
@json_option
def examples(topic: str, ids: tuple[int, ...], remove_all: bool, as_json: bool) -> None:
    """List a topic's examples, or remove some."""
    from alertd.app.teaching.examples import remove_examples
    from alertd.store import examples as stored

    app = open_app()
    found = app.roster.topic_at(topic)
    if ids or remove_all:
        removed = stored.ids(app.db, found.id) if remove_all else set(ids)
        remove_examples(app, found, removed)
        if as_json:
            print_json([{"removed": len(removed)}])
        else:
            click.echo(f"Removed {counted(len(removed), 'example')}.")
        return
    listed = stored.of_topic(app.db, found.id)
    if as_json:
        print_json(
            {"id": one.id, "relevant": one.relevant, "url": one.item.url, "title": one.item.title}
            | {"text": one.item.text, "taught_at": datetime.fromtimestamp(one.taught_at, UTC).isoformat("T", "seconds")}
            for one in listed
        )
    elif listed:
        rows = ((one.id, "yes" if one.relevant else "no", one.name, one.item.url) for one in listed)
        print_table(("id", "wanted", "title", "address"), rows)
    else:
        click.echo(clean(f"{found.path} has no examples; `alertd teach` gives it some."))
