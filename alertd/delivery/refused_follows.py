"""Tells a follower, once, that a follow has become inactive."""

import time
from collections import defaultdict
from collections.abc import Sequence
from html import escape

from alertd.delivery.digest.drafting import write_mail
from alertd.delivery.digest.message import Content
from alertd.delivery.links import Links
from alertd.store import outbox, refusals, unsubscribed
from alertd.workspace.roster import RefusedFollow, Roster
from alertd.workspace.workspace import Workspace


def tell_of_refusals(workspace: Workspace, roster: Roster) -> None:
    """Queues a mail for each user who has follows that they have not been told of. Hold the `digests` lock."""
    db, told = workspace.db, refusals.told(workspace.db)
    if ended := told - roster.refused_follows.keys():
        refusals.end(db, ended)
    untold = defaultdict(list)
    for follow in roster.refused_follows.values():
        if follow.id not in told:
            untold[follow.user.id].append(follow)
    for user_id, follows in untold.items():
        links = Links.of(workspace)
        content, stop = _content(follows, f"{links.base_url}/"), links.unsubscribe(user_id)
        mail = write_mail(roster, roster.users[user_id], "follow", content, time.time(), stop=stop)
        with db.write():
            refusals.add(db, (follow.id for follow in follows))
            outbox.add(db, [] if unsubscribed.has(db, user_id) else [mail.letter])


def _content(follows: Sequence[RefusedFollow], site_url: str) -> Content:
    paragraphs = [f"Your topic {follow.name} is inactive: {follow.reason}." for follow in follows]
    paragraphs.append(
        "An inactive topic sends no alerts. Its votes are kept, and it starts again once it is shared with you."
    )
    text = "\n\n".join([*paragraphs, f"Your topics: {site_url}"])
    html = (
        "".join(f"<p>{escape(one)}</p>" for one in paragraphs) + f'<p><a href="{escape(site_url)}">Your topics</a></p>'
    )
    return Content(f"{', '.join(follow.name for follow in follows)}: not shared with you", text, html)
