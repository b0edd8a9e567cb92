"""Defines the commands `add`, `import` and `export`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from alertd.base.addresses import redact
from alertd.base.errors import UsageError
from alertd.base.wording import counted, shorten
from alertd.cli.common import json_option, open_app
from alertd.cli.output import clean, print_json, warn

if TYPE_CHECKING:
    from alertd.app.import_export.adding import ImportResult
    from alertd.polling.discovery import Discovered

ITEMS_SHOWN = 10


@click.command()
@click.argument("url")
@click.option("--name", help="The source's name.  [default: from the feed's title]")
@click.option("--every", metavar="DURATION", help="How often to poll it.  [default: 1h]")
@click.option("--user", "users", multiple=True, metavar="NAME", help="Keep it private to these users.")
@click.option("--page", is_flag=True, help="Propose a selector for the page even if its site has a feed.")
@click.option("--select", metavar="CSS", help="Watch the elements of the page that this selector finds.")
@click.option("--yes", "-y", is_flag=True, help="Accept a proposed selector without asking.")
@json_option
def add(
    url: str,
    name: str | None,
    every: str | None,
    users: tuple[str, ...],
    page: bool,
    select: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Find the feed of a page, and write it into the config.

    If there is no feed, it proposes a selector for the page's list of links, and shows what that would read.
    """
    from alertd.app.import_export.adding import add_entries
    from alertd.app.import_export.entries import SourceEntry
    from alertd.app.import_export.finding import find_sources

    app = open_app()
    best, *others = find_sources(app, url, select, feeds=not page)
    if best.settings and not _accepts_page(best, agreed=yes or bool(select), as_json=as_json):
        sys.exit(1)
    settings = best.settings | {key: value for key, value in {"every": every, "users": list(users)}.items() if value}
    result = add_entries(app, [SourceEntry(redact(url), best.url, best.title, name or "", settings)], None)
    if result.problems:
        raise UsageError(result.problems[0])
    _report(result, "Added", as_json)
    if others and not as_json:
        click.echo(clean(f"The page also offers: {', '.join(feed.title or redact(feed.url) for feed in others)}"))


def _accepts_page(found: "Discovered", agreed: bool, as_json: bool) -> bool:
    """Shows what the selectors read, and asks whether to keep them if there is someone to ask."""
    if as_json:
        if not agreed:
            print_json([found.settings | {"items": [{"title": one.title, "url": one.url} for one in found.items]}])
        return agreed
    select = ", ".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in found.settings["select"].items()
    )
    click.echo(clean(f'With type = "page" and select = {{ {select} }}, it reads {counted(len(found.items), "item")}:'))
    for item in found.items[:ITEMS_SHOWN]:
        click.echo(f"  {clean(shorten(item.title, 100))}\n    {clean(item.url)}".rstrip())
    if len(found.items) > ITEMS_SHOWN:
        click.echo(f"  and {len(found.items) - ITEMS_SHOWN:,} more")
    if agreed or (sys.stdin.isatty() and click.confirm("Watch the page in this way?", default=True)):
        return True
    click.echo("Nothing was added. Add --yes to take this selector, or give your own with --select.")
    return False


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--user", metavar="NAME", help="Who gets the topics or votes.  [default: the only user]")
@click.option("--search", multiple=True, metavar="SERVICE", help="Let its topics ask this service; may be repeated.")
@click.option("--dry-run", is_flag=True, help="Say what would be added, and change nothing.")
@json_option
def import_(file: BinaryIO, user: str | None, search: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Take in OPML, Google's Takeout ZIP, a list of queries or feeds, or exported votes."""
    from alertd.app.import_export.importing import import_file

    result = import_file(open_app(), file, getattr(file, "name", "-"), user, dry_run, search)
    _report(result, "Would add" if dry_run else "Added", as_json)
    if result.topics and not (search or as_json or result.votes or result.examples):
        click.echo("They watch your sources only. To search the news too, run this again with --search google-news.")
    if result.problems:
        sys.exit(1)


def _report(result: "ImportResult", verb: str, as_json: bool) -> None:
    for problem in (*result.problems, *result.notes):
        warn(problem, lines=True)
    if as_json:
        print_json([vars(result) | {"sources": list(result.sources), "topics": list(result.topics)}])
        return
    for name, entry in result.sources.items():
        click.echo(clean(f"source {name}: {redact(entry['url'])}"))
    for name, entry in result.topics.items():
        click.echo(clean(f"topic {name}: {entry.get('query', 'no query')}"))
    for name, services in result.searches.items():
        click.echo(clean(f"topic {name}: searches {', '.join(services)}"))
    sizes = {"source": len(result.sources), "topic": len(result.topics), "vote": result.votes}
    sizes["example"] = result.examples
    parts = [counted(size, noun) for noun, size in sizes.items() if size]
    parts += [f"searches to {counted(len(result.searches), 'topic')}"] if result.searches else []
    added = ", ".join(parts) or "nothing"
    rest = {"already here": result.present, "left out": len(result.problems)}
    click.echo(f"{verb} {added}{''.join(f'; {size:,} {what}' for what, size in rest.items() if size)}.")


@click.command()
@click.argument("what", type=click.Choice(["opml", "votes"]), required=False)
@click.option("--user", metavar="NAME", help="Only what this user sees and has voted on.")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="A file.  [default: print]")
@json_option
def export(what: str | None, user: str | None, output: Path | None, as_json: bool) -> None:
    """Write the feeds as OPML (the default), or the votes and examples as JSON Lines."""
    from alertd.app.import_export.opml import write_opml
    from alertd.app.import_export.votes import export_votes
    from alertd.base.files import replacing

    app = open_app()
    roster = app.roster
    owner = None if user is None else roster.user(user)
    if what == "votes" or (as_json and what is None):
        lines = export_votes(app, [owner] if owner else roster.users.values())
        chunks = (line.encode() + b"\n" for line in lines)
    else:
        chunks = (chunk for chunk in [write_opml(roster.sources_of(owner) if owner else roster.sources.values())])
    if output is None:
        sys.stdout.buffer.writelines(chunks)
        return
    try:
        with replacing(output) as draft, draft.open("wb") as file:
            file.writelines(chunks)
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror}") from None
