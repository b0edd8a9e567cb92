"""Making, changing and deleting topics. One form serves the preview, its votes and saving, with or without a script."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from alertd.app import own_config
from alertd.app.try_services import services_of
from alertd.base.errors import QueryError, UsageError
from alertd.query.grammar import parse
from alertd.store import erasure, items
from alertd.web.context import app, item_for, me, my_subscription, my_topic, page, wants_fragment
from alertd.web.previewing import preview_values, suggestions
from alertd.web.service_answers import service_answers
from alertd.web.topic_form import TopicForm
from alertd.web.voting import cast, posted_ballot
from alertd.web.wording import explained
from alertd.workspace.roster import Topic

routes = Blueprint("editor", __name__)


@routes.route("/topics/new", methods=["GET", "POST"])
@routes.route("/topics/<id:topic_id>/edit", methods=["GET", "POST"])
def edit(topic_id: int | None = None) -> ResponseReturnValue:
    topic = None if topic_id is None else my_topic(topic_id)
    if request.method != "POST":
        return _page(topic, _stored_form(topic) if topic else TopicForm(query=request.args.get("query", "")))
    form = TopicForm.posted(request.form)
    if "save" in request.form:
        return _save(topic, form)
    if topic and "suggest" in request.form:
        offered = suggestions(topic)
        return page("suggestions", **offered) if wants_fragment() else _page(topic, form, **offered)
    if "ask" in request.form:
        answers = service_answers(form)
        return page("answers", **answers) if wants_fragment() else _page(topic, form, **answers)
    if topic and "vote" in request.form:
        ballot = posted_ballot()
        cast(my_subscription(topic.id), item_for(me(), ballot.item_id), ballot.relevant)
    if wants_fragment():
        return page("preview", topic=topic, form=form, **preview_values(topic, form))
    return _page(topic, form)


@routes.post("/topics/<id:topic_id>/pause")
def pause(topic_id: int) -> ResponseReturnValue:
    topic, resuming = my_topic(topic_id), "resume" in request.form
    _require_editable(topic)
    own_config.change_topic(app(), topic, {"paused": None if resuming else True})
    return redirect(url_for("topics.show", topic_id=topic.id, done="resumed" if resuming else "paused"), 303)


@routes.route("/topics/<id:topic_id>/delete", methods=["GET", "POST"])
def delete(topic_id: int) -> ResponseReturnValue:
    topic = my_topic(topic_id)
    _require_editable(topic)
    if request.method != "POST":
        return page("delete", topic=topic, votes=erasure.count_votes(app().db, [topic.id]))
    own_config.delete_topic(app(), topic, with_votes="erase" in request.form)
    return redirect(url_for("topics.home", done="deleted"), 303)


def _save(topic: Topic | None, form: TopicForm) -> ResponseReturnValue:
    _require_editable(topic)
    try:
        for query in (form.query, *filter(None, [form.always])):
            parse(query, me().lists)
        if topic:
            own_config.change_topic(app(), topic, form.changes(), form.name)
        saved = topic or _create(form)
    except QueryError as error:
        return _page(topic, form, problem=f"Not saved: {error.problem}."), 400
    except (UsageError, ValueError) as error:
        return _page(topic, form, problem=explained(error)), 400
    return redirect(url_for("topics.show", topic_id=saved.id, done="saved" if topic else "created"), 303)


def _create(form: TopicForm) -> Topic:
    topic = own_config.create_topic(app(), me(), form.name, form.changes())
    for stored in items.by_ids(app().db, form.pending).values():
        if topic.user.may_see(stored.source_id):
            cast(my_subscription(topic.id), stored, form.pending[stored.id])
    return topic


def _page(topic: Topic | None, form: TopicForm, **values: Any) -> str:
    form = replace(form, pending={}) if topic else form
    editable = own_config.is_editable(app(), me(), topic)
    values["services"] = services_of(app(), me())
    return page("editor", topic=topic, form=form, editable=editable, **preview_values(topic, form), **values)


def _stored_form(topic: Topic) -> TopicForm:
    """From the settings, which say what the topic sets itself and what it takes from its user."""
    user = app().roster.settings.users.get(topic.user.name) or abort(404)
    return TopicForm.showing(topic.name, user.topics.get(topic.name) or abort(404))


def _require_editable(topic: Topic | None) -> None:
    if not own_config.is_editable(app(), me(), topic):
        abort(403, "Editing is off, because this server's config is read-only.")
