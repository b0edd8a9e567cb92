"""Defines the command `status`."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

import click

from alertd.base.wording import counted, distance
from alertd.cli.common import json_option, open_app
from alertd.cli.output import clean, print_json, print_table

if TYPE_CHECKING:
    from alertd.app.alertd import Alertd

Row = dict[str, Any]


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show source health, each topic's next digest and report card, and the outbox."""
    app = open_app()
    sources, topics, outbox = _sources(app), _topics(app), _outbox(app)
    learning, faults, follows = _learning(app), _faults(app), _inactive_follows(app)
    kept = _kept_private(app)
    if as_json:
        groups = {"source": sources, "topic": topics, "outbox": [outbox], "learning": learning, "fault": faults}
        groups |= {"follow": follows, "private": kept}
        print_json({"kind": kind, **row} for kind, rows in groups.items() for row in rows)
        return
    for row in faults:
        click.secho(f"FAILED: {row['problem']}\n", fg="red")
    print_table(("source", "state", "last poll", "last new item", "next poll", "problems"), map(_source_cells, sources))
    click.echo()
    due = cache(_due)  # Thousands of topics share a few times.
    print_table(
        ("topic", "waiting", "next digest", "report card"),
        ((f"{t['user']}/{t['topic']}", t["waiting"], _next_digest(t, due), _report_card(t)) for t in topics),
    )
    for row in (*follows, *kept, *learning):
        click.echo(clean(row["problem"]))
    click.echo(f"\nOutbox: {counted(outbox['queued'], 'message')} queued, {outbox['failed']:,} failed.")
    for problem in outbox["errors"]:
        click.echo(clean(f"  {problem}"))


def _inactive_follows(app: "Alertd") -> list[Row]:
    return [
        {"user": one.user.name, "topic": one.name, "problem": f"{one.path} is inactive: {one.reason}"}
        for one in app.roster.refused_follows.values()
    ]


def _kept_private(app: "Alertd") -> list[Row]:
    from alertd.workspace.config_changes import kept_private_notice

    return [{"problem": kept_private_notice(entry)} for entry in app.kept_entries]


def _faults(app: "Alertd") -> list[Row]:
    from alertd.workspace.faults import find_faults

    return [{"problem": fault} for fault in find_faults(app.directory).listed()]


def _sources(app: "Alertd") -> list[Row]:
    from alertd.polling.kinds import source_warnings
    from alertd.workspace.config_changes import kept_private_notice
    from alertd.workspace.source_health import source_health

    times = "last_poll", "last_success", "last_new", "next_poll", "failing_since"
    warnings = source_warnings(app, list(app.roster.sources.values()))
    for name in app.kept_private:
        warnings.setdefault(app.roster.source(name).id, []).append(kept_private_notice(f"source {name}"))
    return [
        {"source": health.source.name, "state": health.state, "error": health.error}
        | {"warnings": warnings.get(health.source.id, [])}
        | {name: _iso(getattr(health, name)) for name in times}
        for health in source_health(app)
    ]


def _topics(app: "Alertd") -> list[Row]:
    from concurrent.futures import ThreadPoolExecutor

    from alertd.deciding.report_card import report_cards
    from alertd.delivery.overview import next_digests, waiting_alerts
    from alertd.store import unsubscribed

    subscriptions = app.roster.subscriptions.values()
    with ThreadPoolExecutor(1) as other_core:
        counting = other_core.submit(waiting_alerts, app)
        due_times, cards = next_digests(app, subscriptions), report_cards(app.db, app.roster.topics)
    waiting, stopped, rows = counting.result(), unsubscribed.every(app.db), []
    for one in subscriptions:
        due, card = due_times.get(one.id), cards[one.topic.id]
        rows.append(
            {
                "user": one.user.name,
                "topic": one.name,
                "follows": None if one.is_owner else one.topic.path,
                "paused": one.paused,
                "mail": one.mail,
                "unsubscribed": one.user.id in stopped,
                "waiting": waiting.get(one.id, 0),
                "next_digest": due and due.isoformat(timespec="seconds"),
                "precision": card.precision,
                "votes": card.votes,
                "relevant": card.relevant,
                "alerts": card.alerts._asdict(),
                "added": card.added._asdict(),
                "held": card.held._asdict(),
            }
        )
    return rows


def _learning(app: "Alertd") -> list[Row]:
    from alertd.deciding.health import fit_problems, sentence_model_problem

    topics = app.roster.topics
    problems = [f"{topics[id].path}: {problem}" for id, problem in fit_problems(app, topics.values()).items()]
    if cause := sentence_model_problem(app, topics.values()):
        problems.append(f"Learning from words alone: {cause}. It is tried hourly, or now by `alertd check --online`.")
    return [{"problem": problem} for problem in problems]


def _outbox(app: "Alertd") -> Row:
    from alertd.delivery.overview import outbox_state

    state = outbox_state(app)
    errors = {f"{stuck.user} by {stuck.channel}: {stuck.error}" for stuck in state.errors}
    return {
        "queued": state.queued,
        "failed": state.failed,
        "errors": sorted(filter(None, (*errors, state.template_error))),
    }


def _source_cells(source: Row) -> tuple[str, ...]:
    times = _distance(source["last_poll"]), _distance(source["last_new"]), _distance(source["next_poll"], ahead=True)
    return source["source"], source["state"], *times, "; ".join(filter(None, (source["error"], *source["warnings"])))


def _report_card(topic: Row) -> str:
    if not topic["votes"]:
        return f"{counted(topic['alerts']['items'], 'alert')}; no votes yet"
    precision = "unknown" if topic["precision"] is None else f"{topic['precision']:.0%}"
    parts = [f"{counted(topic['votes'], 'vote')}, precision {precision}"]
    for verb, outcome in (("added", topic["added"]), ("held back", topic["held"])):
        judged = f" ({outcome['relevant']} of {outcome['voted']} voted relevant)" if outcome["voted"] else ""
        parts.append(f"{verb} {outcome['items']:,}{judged}")
    return "; ".join(parts)


def _next_digest(topic: Row, due: Callable[[str | None], str]) -> str:
    if topic["paused"]:
        return "paused"
    unmailed = ", not mailed: unsubscribed" if topic["unsubscribed"] else ""
    return due(topic["next_digest"]) + (unmailed if topic["mail"] else ", without mail")


def _due(moment: str | None) -> str:
    return f"{datetime.fromisoformat(moment):%a %H:%M} ({_distance(moment, True)})" if moment else "instant"


def _iso(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(max(0, seconds), UTC).isoformat(timespec="seconds")


def _distance(moment: str | None, ahead: bool = False) -> str:
    if moment is None:
        return "-"
    when = datetime.fromisoformat(moment).timestamp()
    return "due" if ahead and when <= time.time() else distance(when, ahead)
