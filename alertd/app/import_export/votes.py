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
from alertd.base.errors import AlertdError
from alertd.config.model import SourceSettings
from alertd.config.values import Name
from alertd.deciding.intake import Arrival
from alertd.domain.decision import Assessment
from alertd.domain.item import Item
from alertd.polling.admission import BATCH_SIZE
from alertd.store import examples, imports, votes
from alertd.workspace.roster import Source, Topic, User
from alertd.workspace.workspace import Workspace

# These settings give a topic's votes their meaning.
_TOPIC_KEYS = {"language", "mode", "always", "group", "classifier"}
_NO_SUCH_USER = "; add the user, or give the votes to another with --user"


class _Line(BaseModel):
    user: str
    topic: Name
    query: str
    settings: dict[str, str] = {}
    relevant: bool
    item: Item


class VoteLine(_Line):
    voted_at: AwareDatetime
    before: Assessment


class ExampleLine(_Line):
    taught_at: AwareDatetime


def export_votes(workspace: Workspace, topics: Iterable[Topic]) -> Iterator[str]:
    for topic in topics:
        own = workspace.roster.settings.users[topic.user.name].topics[topic.name]
        settings = own.model_dump(include=_TOPIC_KEYS, exclude_defaults=True) | {"language": topic.language}
        for vote in votes.of_topic(workspace.db, topic.id, topic.user.id):
            yield VoteLine(
                user=topic.user.name,
                topic=topic.name,
                query=topic.query,
                settings=settings,
                relevant=vote.relevant,
                voted_at=datetime.fromtimestamp(vote.voted_at, UTC),
                before=vote.before,
                item=vote.stored.item,
            ).model_dump_json()
        for example in examples.of_topic(workspace.db, topic.id):
            yield ExampleLine(
                user=topic.user.name,
                topic=topic.name,
                query=topic.query,
                settings=settings,
                relevant=example.relevant,
                taught_at=datetime.fromtimestamp(example.taught_at, UTC),
                item=example.item,
            ).model_dump_json()


def import_votes(app: Alertd, rows: Iterable[tuple[str, Any]], user_name: str | None, dry_run: bool) -> ImportResult:
    """Records votes and examples, and creates the topics that are missing. What is already here stands."""
    result, lines = ImportResult(), list[_Line]()
    for place, row in rows:
        try:
            line = (ExampleLine if isinstance(row, dict) and "taught_at" in row else VoteLine).model_validate(row)
            line.user = app.roster.user(user_name or line.user).name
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
    _create_topics(app, lines, result, dry_run)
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


def _create_topics(app: Alertd, lines: list[_Line], result: ImportResult, dry_run: bool) -> None:
    missing: dict[str, dict[str, dict[str, str]]] = {}
    for line in lines:
        user = app.roster.settings.users[line.user]
        if line.topic not in user.topics:
            own = {k: v for k, v in line.settings.items() if k in _TOPIC_KEYS and v != getattr(user, k, None)}
            entry = {"query": line.query, **own} if line.query else own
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
        if absent := [item for item in found if item not in ids]:
            # Nobody knows who could see these items where they came from, so here only the voter can.
            source = Source(*imports.private_source(app.db, user.id, user.name), SourceSettings())
            app.intake.take(
                [Arrival(source, absent, lambda new: ids.update(zip(absent, new, strict=True)), backlog=True)]
            )
        with app.db.write():
            for line in lines:
                subscription, item_id = app.roster.subscription(user.name, line.topic), ids[line.item]
                if votes.get(app.db, subscription.id, item_id) is None:
                    cast(app, subscription, item_id, line.relevant, at=line.voted_at.timestamp(), before=line.before)
                    result.votes += 1
                else:
                    result.present += 1
