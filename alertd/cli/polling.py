"""Defines the commands `poll` and `ingest`."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial

import click

from alertd.base.errors import UsageError
from alertd.base.runtime import switch_threads_often
from alertd.base.wording import counted
from alertd.cli.common import json_option, open_app
from alertd.cli.output import print_json, progress, warn


@click.command()
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@json_option
def poll(sources: Sequence[str], as_json: bool) -> None:
    """Fetch and classify now, due or not.

    A SOURCE may also be a service, or a USER/TOPIC, for their searches.
    A server's Retry-After still holds. A feed that is gone (410) is tried only if it is named.
    """
    from alertd.app.polled_sources import sources_to_poll

    switch_threads_often()  # so that the parsing processes are kept supplied
    app = open_app()
    chosen = sources_to_poll(app, sources, _warn)
    with progress("Polling", sum(source.settings.url is not None for source in chosen)) as advance:
        results = app.poller.poll(chosen, advance)
    failed = sum(result.error is not None for result in results)
    if as_json:
        print_json({"source": r.source.name, "new": r.new, "decisions": r.decisions, "error": r.error} for r in results)
    else:
        found = _found(sum(result.new for result in results), sum(result.decisions for result in results))
        click.echo(f"Polled {counted(len(results), 'source')}: {found}{f'; {failed} failed' if failed else ''}.")
    click.get_current_context().exit(1 if failed else 0)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(allow_dash=True, readable=False))
@click.option("--source", metavar="NAME", required=True, help="The source in the config that the items belong to.")
@json_option
def ingest(files: Sequence[str], source: str, as_json: bool) -> None:
    """Take items from feed files, mail or JSON Lines.

    A FILE is RSS, Atom, JSON Feed, an .eml, an mbox, or JSON Lines with title, text, and url or id. It may be
    gzipped, and - stands for standard input.
    """
    from alertd.jobs.local import LocalRunner
    from alertd.polling.ingesting import Ingestion

    app = open_app()
    into, totals, status = app.roster.source(source), [], 0
    with progress("Reading items") as advance, closing(LocalRunner()) as parser:
        for name in files:
            report = partial(_warn, "standard input" if name == "-" else click.format_filename(name))
            ingestion = Ingestion(app, app.intake, into, parser, report, advance)
            try:
                with click.open_file(name, "rb") as stream:
                    ingestion.take(stream)
            except (OSError, UsageError) as error:
                report(getattr(error, "strerror", None) or str(error))
                ingestion.counts.problems, status = ingestion.counts.problems + 1, 2
            totals.append(ingestion.counts)
    if as_json:
        print_json({"file": name, **asdict(counts)} for name, counts in zip(files, totals, strict=True))
    else:
        found = _found(sum(counts.new for counts in totals), sum(counts.decisions for counts in totals))
        click.echo(f"Read {counted(sum(counts.read for counts in totals), 'item')}: {found}.")
    click.get_current_context().exit(status or int(any(counts.problems for counts in totals)))


def _warn(subject: str, problem: str) -> None:
    warn(f"{subject}: {problem}")


def _found(new: int, decisions: int) -> str:
    return f"{counted(new, 'new item')}, {counted(decisions, 'decision')}"
