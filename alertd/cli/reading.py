"""Defines the commands `preview`, `why` and `login`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from alertd.base.errors import UsageError
from alertd.cli.common import json_option, open_app
from alertd.cli.output import clean, print_items, print_json

if TYPE_CHECKING:
    from alertd.app.preview import Difference, Preview
    from alertd.domain.item import StoredItem


# A query may start with a minus.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query")
@click.option("--user", metavar="USER", help="See what this user sees.  [default: the only user, or shared sources]")
@click.option("--topic", metavar="USER/TOPIC", help="Compare with this topic: what the query would add and drop.")
@click.option("--language", metavar="CODE", help="Stem in this language.  [default: the topic's or the user's]")
@click.option("--limit", type=click.IntRange(1, 100_000), default=20, show_default=True, help="Matches to list.")
@json_option
def preview(query: str, user: str | None, topic: str | None, language: str | None, limit: int, as_json: bool) -> None:
    """Try a query on the stored items."""
    from alertd.app import preview as trying
    from alertd.query.grammar import parse
    from alertd.text.languages import LANGUAGES

    if language and language not in LANGUAGES:
        raise UsageError(f"unknown language {language!r}; use one of {', '.join(sorted(LANGUAGES))}")
    app = open_app()
    edited = app.roster.topic_at(topic) if topic else None
    reader = trying.viewer(app.roster, user, edited)
    draft = trying.TopicDraft(query, language or (edited or reader).language)
    if edited:
        draft = draft._replace(always=edited.always, exact=edited.mode == "exact")
    else:
        parse(query, reader.lists)  # Only a topic can do without a query.
    result = trying.preview(app, reader, draft, edited, limit)
    if as_json:
        print_json(_rows(result, limit))
    else:
        _print_preview(result, limit)


def _rows(result: "Preview", limit: int) -> list[dict[str, Any]]:
    lists = {"match": result.found.items[:limit]}
    if result.added and result.dropped:
        lists |= {"added": result.added.items[:limit], "dropped": result.dropped.items[:limit]}
    shared = {"reading": result.topic.rule.reading(), "per_day": result.per_day}
    return [{"kind": kind, **_described(one), **shared} for kind, stored in lists.items() for one in stored]


def _described(stored: "StoredItem") -> dict[str, Any]:
    return {"item_id": stored.id, "source": stored.item.source, "url": stored.item.url, "title": stored.item.title}


def _print_preview(result: "Preview", limit: int) -> None:
    from alertd.app.preview import rounded

    found = result.found
    click.echo(clean(f"Read as: {result.topic.rule.reading()}"))
    click.echo(f"Stored matches: {len(found.items)}{'' if found.complete else ' or more'}")
    click.echo(f"Alerts a day: {'too early to tell' if result.per_day is None else rounded(result.per_day)}")
    _print_items(found.items[:limit])
    for verb, change in (("add", result.added), ("drop", result.dropped)):
        if change:
            _print_change(verb, change, limit)


def _print_change(verb: str, change: "Difference", limit: int) -> None:
    liked = f"; you liked the first {change.liked}" if change.liked else ""
    click.echo(f"\nThe edit would {verb} {len(change.items)}{'' if change.complete else ' or more'}{liked}")
    _print_items(change.items[:limit])


def _print_items(stored: Sequence["StoredItem"]) -> None:
    if stored:
        click.echo()
        print_items(stored)


@click.command()
@click.argument("topic")
@click.argument("item_or_url")
@json_option
def why(topic: str, item_or_url: str, as_json: bool) -> None:
    """Explain why an item did or did not reach USER/TOPIC."""
    from alertd.app.explain import NEVER_FETCHED, explain
    from alertd.app.find_items import find_items

    app = open_app()
    found = app.roster.subscription_at(topic)
    copies: Sequence[StoredItem | None] = find_items(app, found.user, item_or_url)
    for stored in copies or [None]:
        one = explain(app, found, stored) if stored else NEVER_FETCHED
        text = f"{one.text} {one.clause}" if one.clause else one.text
        if as_json:
            row = _described(stored) if stored else dict.fromkeys(("item_id", "source", "url", "title"))
            row |= {"user": found.user.name, "topic": found.name, "outcome": one.outcome, "explanation": text}
            row |= {"clause": one.clause, "same_as": one.same_as and one.same_as.id, "vote": one.vote}
            row |= {name: getattr(one.assessment, name, None) for name in ("verdict", "probability", "words")}
            print_json([row])
            continue
        if stored:
            click.secho(clean(f"{stored.item.title} ({stored.item.source}, item {stored.id})"), bold=True)
        click.echo(clean(text + {True: " You voted yes.", False: " You voted no.", None: ""}[one.vote]))


@click.command()
@click.argument("user")
@json_option
def login(user: str, as_json: bool) -> None:
    """Print a link that signs USER in to the site. It works once, and not for long."""
    from alertd.app.sign_in import LINK_MINUTES, sign_in_link

    app = open_app()
    link = sign_in_link(app, app.roster.user(user))
    if as_json:
        print_json([{"user": user, "url": link, "minutes": LINK_MINUTES}])
    else:
        click.echo(link)
