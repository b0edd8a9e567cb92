"""`run`."""

import logging
import sys
from typing import TYPE_CHECKING

import click

from alertd.base.errors import AlertdError
from alertd.cli.common import open_app

if TYPE_CHECKING:
    from alertd.app.alertd import Alertd

log = logging.getLogger(__name__)


@click.command()
@click.option("--once", is_flag=True, help="Do what is due and exit, as from cron. It serves no pages.")
def run(once: bool) -> None:
    """Run the daemon: the scheduler and the web server."""
    app = open_app()
    if once:
        sys.exit(0 if _do_what_is_due(app) else 1)
    from alertd.daemon import Daemon

    Daemon(app).run()


def _do_what_is_due(app: "Alertd") -> bool:
    from alertd.app.retention import apply_retention

    fine = True
    if app.roster.settings.mail_votes:
        from alertd.app.mail_votes import collect_votes

        try:
            collect_votes(app)
        except AlertdError as error:
            log.error("mail_votes: %s", error)
            fine = False
    fine &= not any(result.error for result in app.poller.poll_due())
    fine &= not app.sender.send_due().failures
    apply_retention(app)
    return fine
