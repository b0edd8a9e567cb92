"""Defines the commands `items` and `vote`."""

import click

from alertd.cli.common import json_option, open_app
from alertd.cli.output import clean, print_items, print_json

VOTES = {"yes": True, "no": False, "clear": None}


@click.command()
@click.option("--source", metavar="NAME", help="Only this source's.")
@json_option
def items(source: str | None, as_json: bool) -> None:
    """List the stored items."""
    from alertd.store.items import every

    app = open_app()
    stored = every(app.db, None if source is None else app.roster.source(source).id)
    if as_json:
        print_json(
            {"id": one.id}
            | {name: getattr(one.item, name) for name in ("source", "url", "title", "text", "author", "tags")}
            | {"published": one.item.published and one.item.published.isoformat()}
            for one in stored
        )
    else:
        print_items(stored)


@click.command()
@click.argument("topic")
@click.argument("item", type=int)
@click.argument("answer", type=click.Choice(list(VOTES), case_sensitive=False))
@json_option
def vote(topic: str, item: int, answer: str, as_json: bool) -> None:
    """Say whether an item is relevant to USER/TOPIC, as a link in a digest does."""
    from alertd.app.vote import cast

    app = open_app()
    found = app.roster.subscription_at(topic)
    stored = app.item(found.user, item)
    cast(app, found, item, VOTES[answer])
    if as_json:
        print_json([{"user": found.user.name, "topic": found.name, "item_id": item, "vote": VOTES[answer]}])
    else:
        done = {"yes": "Relevant to", "no": "Not relevant to", "clear": "No vote in"}[answer]
        click.echo(clean(f"{done} {found.path}: {stored.item.title or stored.item.url}"))
