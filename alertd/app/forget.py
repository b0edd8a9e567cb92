"""Erases what is stored about a user or a topic."""

from dataclasses import dataclass

from alertd.base.errors import UsageError
from alertd.store import erasure
from alertd.workspace.indexing import shrink_index
from alertd.workspace.roster import Roster
from alertd.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Forgetting:
    user_ids: list[int]
    topic_ids: list[int]
    votes: int

    def followers(self, roster: Roster) -> set[str]:
        """Names those who follow the topics, and keep their own votes."""
        topics = [roster.topics[id] for id in self.topic_ids if id in roster.topics]
        return {one.user.name for topic in topics for one in roster.readers_of(topic)[1:]}

    def is_in_config(self, roster: Roster) -> bool:
        return any(id in roster.users for id in self.user_ids) or any(map(roster.listed, self.topic_ids))


def plan_forgetting(workspace: Workspace, path: str) -> Forgetting:
    """Finds what is stored under USER or USER/TOPIC, whether or not it is still in the config."""
    user, slash, topic = path.partition("/")
    user_ids = erasure.users_named(workspace.db, user)
    topic_ids = erasure.topics_of(workspace.db, user_ids, topic if slash else None)
    if not (topic_ids if slash else user_ids):
        raise UsageError(f"nothing is stored about {path!r}")
    return Forgetting([] if slash else user_ids, topic_ids, erasure.count_votes(workspace.db, topic_ids))


def forget(workspace: Workspace, plan: Forgetting) -> None:
    """Erases the bulk in short steps, so that no other writer waits for long, and the names last."""
    for step in erasure.bulk_steps(workspace.db, plan.user_ids, plan.topic_ids):
        with workspace.lock("intake").for_one_step():
            step()
    with workspace.lock("intake"):
        erasure.erase(workspace.db, plan.user_ids, plan.topic_ids)
    if plan.user_ids:
        shrink_index(workspace, thoroughly=True)
    workspace.db.empty_log()
