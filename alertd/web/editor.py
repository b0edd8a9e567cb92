"""Makes, changes and deletes topics. One form serves the preview, its votes and saving, with or without a script."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from alertd.app import own_config
from alertd.app.new_topic import create_with_votes
from alertd.app.try_services import services_of
from alertd.base.errors import QueryError, UsageError
from alertd.query.grammar import parse
from alertd.store import erasure, examples
from alertd.web.context import app, item_for, me, my_subscription, my_topic, page, wants_fragment
from alertd.web.previewing import preview_values
from alertd.web.service_answers import service_answers
from alertd.web.suggesting import suggestions, with_suggestion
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
        if topic:
            return _page(topic, TopicForm.showing(own_config.topic_values(app(), topic)))
        return _page(None, TopicForm(query=request.args.get("query", "")))
    form = TopicForm.posted(request.form)
    if "save" in request.form:
        return _save(topic, form)
    if topic and "suggest" in request.form:
        offered = suggestions(topic)
        return page("suggestions", **offered) if wants_fragment() else _page(topic, form, **offered)
    if "suggestion" in request.form:
        return _use_suggestion(topic, form)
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
    topic, resuming = my_subscription(topic_id), "resume" in request.form
    _require_editable(topic)
    own_config.change_topic(app(), topic, {"paused": None if resuming else True})
    return redirect(url_for("topics.show", topic_id=topic.id, done="resumed" if resuming else "paused"), 303)


@routes.route("/topics/<id:topic_id>/delete", methods=["GET", "POST"])
def delete(topic_id: int) -> ResponseReturnValue:
    roster = app().roster
    topic = roster.listed(topic_id) or abort(404)
    if topic.user.id != me().id:
        abort(404)
    _require_editable(topic)
    owned = roster.topics.get(topic.id)
    if request.method != "POST":
        votes, followers = erasure.count_votes(app().db, [topic.id]), roster.readers_of(owned)[1:] if owned else []
        taught = examples.count(app().db, topic.id)
        return page("delete", topic=topic, votes=votes, examples=taught, is_follow=not owned, followers=len(followers))
    own_config.delete_topic(app(), topic, with_votes="erase" in request.form)
    return redirect(url_for("topics.home", done="deleted" if owned else "unfollowed"), 303)


def _save(topic: Topic | None, form: TopicForm) -> ResponseReturnValue:
    _require_editable(topic)
    try:
        for query in filter(None, (form.query, form.always)):
            parse(query, me().lists)
        if topic:
            own_config.change_topic(app(), topic, form.changes(), form.name, form.shown)
        saved = topic or create_with_votes(app(), me(), form.name, form.changes(), form.pending)
    except QueryError as error:
        return _page(topic, form, problem=f"Not saved: {error.problem}."), 400
    except own_config.EditConflict as conflict:
        return _page(topic, _merged(form, my_topic(topic.id if topic else 0)), problem=explained(conflict)), 409
    except (UsageError, ValueError) as error:
        return _page(topic, form, problem=explained(error)), 400
    if not (topic or saved.query):
        return redirect(url_for("examples.listing", topic_id=saved.id), 303)
    return redirect(url_for("topics.show", topic_id=saved.id, done="saved" if topic else "created"), 303)


def _merged(form: TopicForm, topic: Topic) -> TopicForm:
    """Returns the topic as it is now with the reader's changes, so that saving again replaces only those."""
    current = own_config.topic_values(app(), topic)
    changed = own_config.edited(form.shown, form.changes() | {"name": form.name})
    return replace(TopicForm.showing(current | changed), shown=current)


def _use_suggestion(topic: Topic | None, form: TopicForm) -> ResponseReturnValue:
    try:
        query = with_suggestion(form.query)
    except QueryError:
        return _page(topic, form, problem="Mend the query first, and the suggestion can be added to it."), 400
    return Response(query, mimetype="text/plain") if wants_fragment() else _page(topic, replace(form, query=query))


def _page(topic: Topic | None, form: TopicForm, **values: Any) -> str:
    form = replace(form, pending={}) if topic else form
    editable = own_config.is_editable(app(), me(), topic)
    values["services"] = services_of(app(), me())
    return page("editor", topic=topic, form=form, editable=editable, **preview_values(topic, form), **values)


def _require_editable(topic: own_config.TopicTable | None) -> None:
    if not own_config.is_editable(app(), me(), topic):
        abort(403, "Editing is off, because this server's config is read-only.")
