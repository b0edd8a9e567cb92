"""Shows the watchlists that a reader may use, and edits their own."""

from dataclasses import dataclass, replace
from typing import Self

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from alertd.app import own_lists
from alertd.app.own_config import Changes, EditConflict, is_editable
from alertd.app.own_lists import UsableList
from alertd.base.errors import UsageError
from alertd.config.watchlists import names_in_file, names_in_text
from alertd.web.context import app, me, page
from alertd.web.shown import posted_shown
from alertd.web.wording import explained

routes = Blueprint("lists", __name__)


@dataclass(frozen=True, slots=True)
class ListForm:
    name: str = ""
    names: str = ""
    column: str = ""
    searchable: bool = False
    shared: bool = False

    @classmethod
    def showing(cls, usable: UsableList) -> Self:
        watchlist = usable.loaded.watchlist
        return cls(
            watchlist.name, "\n".join(watchlist.names), "", watchlist.searchable, bool(usable.loaded.settings.users)
        )

    @classmethod
    def posted(cls) -> Self:
        name, names, column = (request.form.get(key, "").strip() for key in ("name", "names", "column"))
        return cls(name, names, column, "searchable" in request.form, "shared" in request.form)


@routes.get("/lists")
def listing() -> str:
    lists = own_lists.usable_lists(app(), me()).values()
    return page(
        "lists", lists=lists, editable=own_lists.may_write_list(app(), me()), may_add_topics=is_editable(app(), me())
    )


@routes.route("/lists/edit", methods=["GET", "POST"])
def edit() -> ResponseReturnValue:
    name = request.args.get("list")
    usable = None if name is None else own_lists.usable_lists(app(), me()).get(name.casefold()) or abort(404)
    current = own_lists.list_values(usable.loaded.watchlist, bool(usable.loaded.settings.users)) if usable else {}
    if request.method != "POST":
        return _page(usable, ListForm.showing(usable) if usable else ListForm(), current)
    form = replace(ListForm.posted(), name=usable.loaded.watchlist.name) if usable else ListForm.posted()
    shown = posted_shown()
    try:
        if "delete" in request.form:
            own_lists.delete_list(app(), me(), form.name)
            return redirect(url_for(".listing", done="list-deleted"), 303)
        # The names of a file go into the form, since a page cannot offer the file a second time.
        form = replace(form, names="\n".join(names := _posted_names(form)), column="")
        options = {"searchable": form.searchable, "shared": form.shared}
        own_lists.save_list(app(), me(), form.name, names, shown if usable else None, **options)
    except EditConflict as conflict:
        return _page(usable, form, shown | {"names": current["names"]}, explained(conflict)), 409
    except UsageError as error:
        return _page(usable, form, shown, explained(error)), 400
    return redirect(url_for(".listing", done="saved"), 303)


def _posted_names(form: ListForm) -> list[str]:
    """Reads the chosen file, or else the typed names. Cells that are pasted from a spreadsheet come with tabs."""
    upload, column = request.files.get("file"), form.column or None
    try:
        if upload and upload.filename:
            return names_in_file(upload.read(), upload.filename, column)
        return names_in_text(form.names, column, is_table="\t" in form.names)
    except ValueError as problem:
        raise UsageError(str(problem)) from None


def _page(usable: UsableList | None, form: ListForm, shown: Changes, problem: str | None = None) -> str:
    editable = usable.editable if usable else own_lists.may_write_list(app(), me())
    return page("list", usable=usable, shown=shown, form=form, editable=editable, problem=problem)
