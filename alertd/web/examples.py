"""Serves a topic's examples: handing them in, listing them and removing them."""

from io import BytesIO
from typing import IO, Any

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from alertd.app.teaching.examples import remove_examples
from alertd.base.errors import UsageError
from alertd.base.wording import counted
from alertd.store import examples
from alertd.web.context import app, learn_soon, my_topic, number, page
from alertd.web.wording import explained
from alertd.workspace.roster import Topic

PAGE_SIZE = 50
PROBLEMS_SHOWN = 20

routes = Blueprint("examples", __name__)


@routes.route("/topics/<id:topic_id>/examples", methods=["GET", "POST"])
def listing(topic_id: int) -> ResponseReturnValue:
    topic = my_topic(topic_id)
    return _teach(topic) if request.method == "POST" else _page(topic)


@routes.post("/topics/<id:topic_id>/examples/remove")
def remove(topic_id: int) -> ResponseReturnValue:
    topic, chosen = my_topic(topic_id), request.form.get("example", "")
    stored = examples.ids(app().db, topic.id)
    # One that is gone already is no error, since a double click asks twice.
    remove_examples(app(), topic, stored if chosen == "all" else stored & {number(chosen) or abort(400)})
    learn_soon(topic)
    before = number(request.args.get("before"))
    return redirect(url_for(".listing", topic_id=topic.id, before=before, done="example-removed"), 303)


def _teach(topic: Topic) -> ResponseReturnValue:
    from alertd.app.teaching.handing_in import teach_from  # It brings the readers of every format.

    text, relevant = request.form.get("text", ""), request.form.get("relevant") != "no"
    files: list[tuple[str, IO[bytes]]] = [("The pasted text", BytesIO(text.encode()))] if text.strip() else []
    files += [(upload.filename, upload.stream) for upload in request.files.getlist("files") if upload.filename]
    try:
        if not files:
            raise UsageError("paste an address or some text, or choose a file")
        result = teach_from(app(), topic, files, relevant, on_site=True)
    except UsageError as error:
        return _page(topic, text=text, problem=explained(error)), 400
    learn_soon(topic)
    if not result.problems:
        return redirect(url_for(".listing", topic_id=topic.id, taught=result.taught), 303)
    problem = f"Added {counted(result.taught, 'example')}, and left out {len(result.problems):,}."
    left_out = result.problems[:PROBLEMS_SHOWN]
    return _page(topic, text=text, problem=problem, left_out=left_out), 200 if result.taught else 400


def _page(topic: Topic, **values: Any) -> str:
    before = number(request.args.get("before"))
    listed = examples.of_topic(app().db, topic.id, PAGE_SIZE + 1, before)[::-1]
    return page(
        "examples",
        topic=topic,
        examples=listed[:PAGE_SIZE],
        count=examples.count(app().db, topic.id),
        before=before,
        older=listed[PAGE_SIZE - 1].id if len(listed) > PAGE_SIZE else None,
        taught=number(request.args.get("taught")),
        **values,
    )
