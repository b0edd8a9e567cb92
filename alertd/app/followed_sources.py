"""Tells a reader which sources their topics draw on."""

from alertd.workspace.roster import Source, User
from alertd.workspace.workspace import Workspace


def followed_sources(workspace: Workspace, user: User) -> list[Source]:
    topics = [subscription.topic for subscription in workspace.roster.subscriptions_of(user)]
    # A search that a reader may see is one of their topics', so a thousand topics need not each be asked about it.
    return [one for one in workspace.roster.sources_of(user) if one.search or any(t.follows(one.id) for t in topics)]
