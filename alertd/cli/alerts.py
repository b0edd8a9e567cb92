"""Defines the command `alerts`."""

import sys
from typing import Any

import click

from alertd.cli.common import json_option, open_app
from alertd.cli.output import print_json, print_table


@click.command()
@click.argument("topic", required=False)
@click.option("--since", metavar="DATE", help="From this day on, such as 2026-03-01.")
@click.option("--until", metavar="DATE", help="Up to and including this day.")
@click.option(
    "--voted",
    type=click.Choice(["yes", "no", "none", "not-no"], case_sensitive=False),
    help="Only those with this vote, with none, or with any but no.",
)
@click.option(
    "--list", "name", type=click.Choice(["alerts", "questions", "held"]), help="Only this list of the topic's page."
)
@click.option("--csv", "as_csv", is_flag=True, help="Print a spreadsheet.")
@click.option("--semicolons", is_flag=True, help="Print a spreadsheet for Excel where it writes a decimal comma.")
@json_option
def alerts(topic: str | None, as_csv: bool, semicolons: bool, as_json: bool, **filters: Any) -> None:
    """List the decisions of every topic, or of USER/TOPIC."""
    from alertd.app import reports

    if as_json and (as_csv or semicolons):
        raise click.UsageError("choose --csv or --json, not both")
    app = open_app()
    subscriptions = app.roster.subscriptions.values() if topic is None else [app.roster.subscription_at(topic)]
    lists = [(one, reports.read_filter(one.user.timezone, **filters)) for one in subscriptions]
    is_report = as_csv or semicolons or filters["since"] or filters["until"]
    if is_report and (notice := next(filter(None, (reports.retention_notice(app, *pair) for pair in lists)), None)):
        click.echo(f"{notice} Raise `keep` under [storage] to keep them for longer.", err=True)
    rows = ((one, row) for one, chosen in lists for row in reports.decisions(app, one, chosen))
    if as_csv or semicolons:
        sys.stdout.buffer.writelines(reports.as_csv(app, lists, ";" if semicolons else ","))
    elif as_json:
        print_json(
            {"user": one.user.name, "topic": one.name}
            | {name: row[name] for name in ("item_id", "url", "title", "verdict", "probability")}
            | {"vote": None if row["relevant"] is None else bool(row["relevant"])}
            for one, row in rows
        )
    else:
        votes = reports.VOTE_NAMES
        cells = (
            (
                one.path,
                row["item_id"],
                row["verdict"],
                f"{row['probability']:.0%}",
                votes[row["relevant"]],
                row["title"],
            )
            for one, row in rows
        )
        print_table(("topic", "item", "verdict", "chance", "vote", "title"), cells)
