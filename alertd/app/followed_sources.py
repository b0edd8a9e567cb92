"""Tells a reader which sources their topics draw on."""

from alertd.workspace.roster import Source, User
from alertd.workspace.workspace import Workspace


def followed_sources(workspace: Workspace, user: User) -> list[Source]:
    topics = workspace.roster.topics_of(user)
    return [source for source in workspace.roster.sources_of(user) if any(topic.follows(source.id) for topic in topics)]
