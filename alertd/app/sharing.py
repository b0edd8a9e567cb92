"""Shares topics, and follows those of colleagues."""

import re
from dataclasses import dataclass
from itertools import chain, count

from alertd.app import own_config
from alertd.app.alertd import Alertd
from alertd.base.errors import UsageError
from alertd.base.wording import shorten
from alertd.config.sharing import TopicName
from alertd.config.values import EVERYONE, Audience
from alertd.workspace.roster import Roster, Subscription, Topic, User


@dataclass(frozen=True, slots=True)
class LeftOut:
    """The sources that a shared topic would use, if all of its readers could see them."""

    names: list[str]  # those that the asking reader may see
    has_others: bool


def audience(roster: Roster, topic: Topic) -> Audience:
    """Says whom a topic is shared with, by their present names."""
    if roster.settings.users[topic.user.name].topics[topic.name].shared_with == EVERYONE:
        return EVERYONE
    return tuple(roster.config.sharing.audience(_name(topic)))


def colleagues_named(roster: Roster, owner: User, typed: str) -> tuple[str, ...]:
    """Reads user names and mail addresses, as they are typed or pasted from a mail's To line."""
    known = {key.casefold(): user.name for user in roster.users.values() for key in (user.email, user.name)}
    known |= {user.name: user.name for user in roster.users.values()}
    found = []
    for part in filter(None, map(str.strip, re.split(r"[,;\n]", re.sub(r'"[^"]*" *(?=<)', "", typed)))):
        whole = part in known or part.casefold() in known
        for word in [part] if whole else re.findall(r"<([^<>]+)>", part) or part.split():
            if not (name := known.get(word) or known.get(word.casefold().removeprefix("@"))):
                raise UsageError(f"nobody here has the name or address “{shorten(word, 60)}”")
            found.append(name)
    if not (others := tuple(name for name in dict.fromkeys(found) if name != owner.name)):
        raise UsageError("name at least one colleague")
    return others


def share(app: Alertd, topic: Topic, wanted: Audience, shown: Audience | None = None) -> None:
    """Sets who may follow a topic. Raises EditConflict if that has changed since a form showed it as `shown`."""
    with own_config.editing_own(app, topic.user, topic) as edit:
        current = audience(app.roster, topic)
        if wanted in (current, shown):
            return
        if shown is not None and shown != current:
            raise own_config.EditConflict({"shared_with": current if current == EVERYONE else list(current) or None})
        edit.set((*own_config.topic_key(topic), "shared_with"), wanted if wanted == EVERYONE else list(wanted) or None)


def closed_lists(roster: Roster, topic: Topic) -> dict[str, str]:
    """Finds the users who cannot follow a topic that is shared with them, each with the watchlist that is the cause."""
    config, name = roster.config, _name(topic)
    return {user: found for user in config.sharing.audience(name) if (found := config.closed_list(name, user))}


def offered(roster: Roster, user: User) -> list[Topic]:
    """Lists the topics that this user may follow, and does not yet."""
    return [roster.topic(*name) for name in roster.config.sharing.offered_to(user.name)]


def follow(app: Alertd, user: User, topic_id: int) -> Subscription:
    """Follows a topic under its own name, or one like it if that is taken. Asking twice changes nothing."""
    with own_config.editing_own(app, user) as edit:
        roster = app.roster
        if followed := [one for one in roster.subscriptions_of(user) if one.topic.id == topic_id]:
            return followed[0]
        topic = next((topic for topic in offered(roster, user) if topic.id == topic_id), None)
        if topic is None:
            raise UsageError("this topic is not shared with you")
        taken, stem = roster.settings.users[user.name].topics, topic.name[:60].strip()
        names = chain([topic.name], (f"{stem} {number}" for number in count(2)))
        name = next(name for name in names if name not in taken)
        own_config.add_topic(app, edit, user, name, {"follows": topic.path})
    return app.roster.subscription(user.name, name)


def left_out(roster: Roster, subscription: Subscription) -> LeftOut:
    topic, user = subscription.topic, subscription.user
    readers = [one.user for one in roster.readers_of(topic)]
    if len(readers) == 1:
        return LeftOut([], False)
    wanted = (one for one in roster.sources.values() if not one.search and one.id in (topic.sources or [one.id]))
    missed = [one for one in wanted if not all(reader.may_see(one.id) for reader in readers)]
    services = [name for name in topic.search if not all(roster.settings.may_search(r.name, name) for r in readers)]
    return LeftOut(
        [one.name for one in missed if user.may_see(one.id)]
        + [name for name in services if roster.settings.may_search(user.name, name)],
        any(topic.user.may_see(one.id) and not user.may_see(one.id) for one in missed)
        or not all(roster.settings.may_search(user.name, name) for name in services),
    )


def _name(topic: Topic) -> TopicName:
    return TopicName(topic.user.name, topic.name)
