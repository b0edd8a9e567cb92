"""Writes and reads votes and examples as JSON Lines. Each line carries its topic and item, for an empty database."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from pydantic import AwareDatetime, BaseModel, ValidationError

from alertd.app.alertd import Alertd
from alertd.app.edit_config import editing
from alertd.app.import_export.adding import ImportResult
from alertd.app.teaching.examples import as_example, identity
from alertd.app.vote import cast
from alertd.base.errors import AlertdError, UsageError
from alertd.config.model import SourceSettings
from alertd.config.sharing import TopicName
from alertd.config.values import Name
from alertd.deciding.intake import Arrival
from alertd.domain.decision import Assessment
from alertd.domain.item import Item
from alertd.polling.admission import BATCH_SIZE
from alertd.store import examples, imports, votes
from alertd.workspace.roster import Source, User
from alertd.workspace.workspace import Workspace

# These settings give a topic's votes their meaning.
_TOPIC_KEYS = {"language", "mode", "always", "group", "classifier"}
_SHARED_KEYS = _TOPIC_KEYS - {"group"}  # A group is about the owner's other topics.
_NO_SUCH_USER = "; add the user, or give the votes to another with --user"


class _Line(BaseModel):
    user: str
    topic: Name
    query: str
    settings: dict[str, str] = {}
    follows: str | None = None
    relevant: bool
    item: Item


class VoteLine(_Line):
    voted_at: AwareDatetime
    before: Assessment
    public: bool | None = None  # in a shared topic: everyone could see the item


class ExampleLine(_Line):
    taught_at: AwareDatetime


def export_votes(workspace: Workspace, users: Iterable[User]) -> Iterator[str]:
    """Yields each user's own votes and examples, those in topics that they follow included."""
    roster = workspace.roster
    for user in users:
        for one in roster.subscriptions_of(user):
            topic = one.topic
            own = roster.settings.users[topic.user.name].topics[topic.name]
            settings = own.model_dump(include=_TOPIC_KEYS if one.is_owner else _SHARED_KEYS, exclude_defaults=True)
            head: dict[str, Any] = {"user": user.name, "topic": one.name, "query": topic.query}
            head["settings"] = settings | {"language": topic.language}
            head["follows"] = None if one.is_owner else topic.path
            yield from _vote_lines(workspace, one.id, user, head, topic.is_shared)
            for example in examples.of_topic(workspace.db, topic.id) if one.is_owner else ():
                taught_at = datetime.fromtimestamp(example.taught_at, UTC)
                yield _dumped(ExampleLine(**head, relevant=example.relevant, taught_at=taught_at, item=example.item))
        for follow in (follow for follow in roster.refused_follows.values() if follow.user.id == user.id):
            # The query is no longer this user's to see.
            yield from _vote_lines(workspace, follow.id, user, {"user": user.name, "topic": follow.name, "query": ""})


def _vote_lines(
    workspace: Workspace, subscription_id: int, user: User, head: dict[str, Any], is_shared: bool = False
) -> Iterator[str]:
    for vote in votes.of_topic(workspace.db, subscription_id, user.id):
        line = VoteLine(
            **head,
            relevant=vote.relevant,
            voted_at=datetime.fromtimestamp(vote.voted_at, UTC),
            before=vote.before,
            item=vote.stored.item,
            public=(is_shared and vote.stored.source_id not in user.private_sources) or None,
        )
        yield _dumped(line)


def _dumped(line: _Line) -> str:
    return line.model_dump_json(exclude={key for key in ("follows", "public") if getattr(line, key, None) is None})


def import_votes(app: Alertd, rows: Iterable[tuple[str, Any]], user_name: str | None, dry_run: bool) -> ImportResult:
    """Records votes and examples, and creates the topics that are missing. What is already here stands."""
    result, lines = ImportResult(), list[_Line]()
    for place, row in rows:
        try:
            line = (ExampleLine if isinstance(row, dict) and "taught_at" in row else VoteLine).model_validate(row)
            line.user = app.roster.user(user_name or line.user).name
            if TopicName(line.user, line.topic) in app.roster.config.sharing.refusals:
                raise UsageError(f"{line.user}/{line.topic} is an inactive follow, and takes no votes")
            line.item = replace(line.item, tags=tuple(line.item.tags))
            if isinstance(line, ExampleLine):
                line.item = as_example(line.item, "the example")
            lines.append(line)
        except ValidationError as error:
            first = error.errors()[0]
            result.problems.append(f"{place}: {'.'.join(map(str, first['loc']))}: {first['msg']}")
        except AlertdError as error:
            hint = "" if (user_name or line.user) in app.roster.settings.users else _NO_SUCH_USER
            result.problems.append(f"{place}: {error}{hint}")
    _create_topics(app, lines, result, dry_run, may_share=user_name is None)
    taught = [line for line in lines if isinstance(line, ExampleLine)]
    if dry_run:
        result.votes, result.examples = len(lines) - len(taught), len(taught)
        return result
    _record_examples(app, taught, result)
    for user in {app.roster.user(line.user) for line in lines}:
        own = [line for line in lines if line.user == user.name and isinstance(line, VoteLine)]
        for start in range(0, len(own), BATCH_SIZE):
            _record(app, user, own[start : start + BATCH_SIZE], result)
    return result


def _create_topics(app: Alertd, lines: list[_Line], result: ImportResult, dry_run: bool, may_share: bool) -> None:
    """Adds the topics that are missing. A follow stays one if its topic is offered here, or comes with this file."""
    missing: dict[str, dict[str, dict[str, Any]]] = {}
    for line in sorted({(line.user, line.topic): line for line in lines}.values(), key=lambda line: bool(line.follows)):
        user = app.roster.settings.users[line.user]
        if line.topic in user.topics:
            continue
        own = {k: v for k, v in line.settings.items() if k in _TOPIC_KEYS and v != getattr(user, k, None)}
        entry: dict[str, Any] = {"query": line.query, **own} if line.query else own
        if line.follows and may_share and line.follows in result.topics:
            result.topics[line.follows].setdefault("shared_with", []).append(line.user)
            entry = {"follows": line.follows}
        elif line.follows and line.follows in map(str, app.roster.config.sharing.offered_to(line.user)):
            entry = {"follows": line.follows}
        missing.setdefault(line.user, {})[line.topic] = result.topics[f"{line.user}/{line.topic}"] = entry
    if missing and not dry_run:
        with editing(app) as edit:
            for name, entries in missing.items():
                edit.add(("users", name, "topics"), entries)


def _record_examples(app: Alertd, lines: Sequence[ExampleLine], result: ImportResult) -> None:
    topics = [app.roster.topic(line.user, line.topic) for line in lines]
    with app.db.write():
        for topic, line in zip(topics, lines, strict=True):
            if examples.exists(app.db, topic.id, identity(line.item)):
                result.present += 1
            else:
                examples.add(
                    app.db, topic.id, {identity(line.item): line.item}, line.relevant, line.taught_at.timestamp()
                )
                result.examples += 1


def _record(app: Alertd, user: User, lines: Sequence[VoteLine], result: ImportResult) -> None:
    with app.intake.turn:
        found = {line.item: imports.find_item(app.db, line.item, user.id) for line in lines}
        ids = {item: id for item, id in found.items() if id}
        # Only the voter may see an imported item, unless it was public and must teach a topic that is shared here too.
        shared = (line for line in lines if app.roster.subscription(user.name, line.topic).topic.is_shared)
        public = {line.item for line in shared if line.public}
        if absent := [item for item in found if item not in ids and item in public]:
            ids |= _store(app, imports.public_source(app.db), absent)
        if absent := [item for item in found if item not in ids]:
            ids |= _store(app, imports.private_source(app.db, user.id, user.name), absent)
        with app.db.write():
            for line in lines:
                subscription, item_id = app.roster.subscription(user.name, line.topic), ids[line.item]
                if votes.get(app.db, subscription.id, item_id) is None:
                    cast(app, subscription, item_id, line.relevant, at=line.voted_at.timestamp(), before=line.before)
                    result.votes += 1
                else:
                    result.present += 1


def _store(app: Alertd, source: tuple[int, str], items: Sequence[Item]) -> dict[Item, int]:
    ids: list[int] = []
    app.intake.take([Arrival(Source(*source, SourceSettings()), items, ids.extend, backlog=True)])
    return dict(zip(items, ids, strict=True))
