"""Defines the command `run`."""

import sys

import click

from alertd.cli.common import open_app


@click.command()
@click.option("--once", is_flag=True, help="Do what is due and exit, as from cron. It serves no pages.")
def run(once: bool) -> None:
    """Run the daemon: the scheduler and the web server."""
    app = open_app()
    if once:
        from alertd.app.run_once import do_what_is_due

        sys.exit(0 if do_what_is_due(app) else 1)
    from alertd.daemon import Daemon

    Daemon(app).run()
