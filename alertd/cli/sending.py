"""Defines the command `send`."""

from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from alertd.cli.common import json_option, open_app
from alertd.cli.output import clean, print_json, warn

if TYPE_CHECKING:
    from alertd.delivery.report import SendReport


@click.command()
@click.option("--dry-run", is_flag=True, help="Print what would be sent, and change nothing.")
@json_option
def send(dry_run: bool, as_json: bool) -> None:
    """Send waiting alerts now, and retry the outbox."""
    report = open_app().sender.send_now(dry_run)
    if as_json:
        print_json({"status": "delivered", **asdict(row)} for row in report.delivered)
        print_json({"status": "failed", **asdict(row)} for row in report.failures)
        print_json({"status": "would send", **asdict(row)} for row in report.previews)
    else:
        _print(report)
    for problem in sorted(report.problems):
        warn(problem)
    if report.failures:
        click.get_current_context().exit(1)


def _print(report: "SendReport") -> None:
    for preview in report.previews:
        click.secho(clean(f"Would send to {preview.user} by {preview.channel}: {preview.subject}"), bold=True)
        if preview.text:
            click.echo(clean(f"\n{preview.text}\n", lines=True))
    for sent in report.delivered:
        click.echo(clean(f"{sent.user}: {sent.kind} delivered to {sent.where}"))
        if sent.link:
            click.echo(f"  While `alertd run` is running, you can also read it at {sent.link}")
    failures = Counter((failure.user, failure.error, failure.next_try is None) for failure in report.failures)
    for (user, error, final), count in failures.items():
        outcome = ("failed" if final else "kept for another try") + (f", {count} messages" if count > 1 else "")
        warn(f"{user}: {error} ({outcome})")
    if not (report.previews or report.delivered or report.failures):
        click.echo("Nothing to send.")
