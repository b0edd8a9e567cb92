"""Defines the commands `backup` and `forget`."""

import sys
from pathlib import Path

import click

from alertd.base.wording import counted
from alertd.cli.common import json_option, open_app
from alertd.cli.output import print_json


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@json_option
def backup(path: Path, as_json: bool) -> None:
    """Copy the live database and signing key into the folder PATH."""
    from alertd.app.backup import back_up

    database, key = back_up(open_app(), path)
    if as_json:
        print_json([{"database": str(database), "key": str(key)}])
    else:
        click.echo(f"Wrote {database} and {key}.")


@click.command()
@click.argument("who", metavar="USER[/TOPIC]")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first on a terminal.")
@json_option
def forget(who: str, yes: bool, as_json: bool) -> None:
    """Erase the votes and history of a user or a topic."""
    from alertd.app.forget import forget as erase
    from alertd.app.forget import plan_forgetting

    app = open_app()
    plan = plan_forgetting(app, who)
    what = f"{who}: {counted(len(plan.topic_ids), 'topic')} with {counted(plan.votes, 'vote')}"
    if followers := plan.followers(app.roster):
        what += f" ({counted(len(followers), 'follower keeps', 'followers keep')} their own)"
    if sys.stdin.isatty() and not yes:
        click.confirm(f"Erase {what}, for good?", abort=True)
    listed = plan.is_in_config(app.roster)
    erase(app, plan)
    if as_json:
        print_json([{"forgot": who, "topics": len(plan.topic_ids), "votes": plan.votes}])
    else:
        click.echo(f"Erased {what}." + (" It is still in the config, so it starts afresh." if listed else ""))
