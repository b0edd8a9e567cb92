"""Does once what the daemon would do, for those who run alertd from cron."""

import logging
import time

from alertd.app.alertd import Alertd
from alertd.app.mail_votes import collect_votes
from alertd.app.retention import apply_retention
from alertd.base.errors import AlertdError

log = logging.getLogger(__name__)


def do_what_is_due(app: Alertd) -> bool:
    """Collect votes by mail, poll, send and prune. Return whether all of it went well."""
    fine, began = True, time.time()
    try:
        collect_votes(app)
    except AlertdError as error:
        log.error("%s", error)
        fine = False
    fine &= not any(result.error for result in app.poller.poll_due())
    fine &= not app.sender.send_due(began).failures
    apply_retention(app)
    return fine
