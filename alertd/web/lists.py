"""Shows the watchlists that a reader may use, and edits their own."""

from dataclasses import dataclass, replace
from typing import Self

from flask import Blueprint, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from alertd.app import own_lists
from alertd.app.own_lists import UsableList
from alertd.base.errors import UsageError
from alertd.config.watchlists import names_in_file, names_in_text
from alertd.web.context import app, me, page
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
    def showing(cls, shown: UsableList) -> Self:
        watchlist = shown.loaded.watchlist
        return cls(
            watchlist.name, "\n".join(watchlist.names), "", watchlist.searchable, bool(shown.loaded.settings.users)
        )

    @classmethod
    def posted(cls) -> Self:
        name, names, column = (request.form.get(key, "").strip() for key in ("name", "names", "column"))
        return cls(name, names, column, "searchable" in request.form, "shared" in request.form)


@routes.get("/lists")
def listing() -> str:
    lists = own_lists.usable_lists(app(), me()).values()
    return page("lists", lists=lists, editable=own_lists.may_write_list(app(), me()))


@routes.route("/lists/edit", methods=["GET", "POST"])
def edit() -> ResponseReturnValue:
    name = request.args.get("list")
    shown = None if name is None else own_lists.usable_lists(app(), me()).get(name.casefold()) or abort(404)
    if request.method != "POST":
        return _page(shown, ListForm.showing(shown) if shown else ListForm())
    form = replace(ListForm.posted(), name=shown.loaded.watchlist.name) if shown else ListForm.posted()
    try:
        if "delete" in request.form:
            own_lists.delete_list(app(), me(), form.name)
            return redirect(url_for(".listing", done="list-deleted"), 303)
        options = {"is_new": not shown, "searchable": form.searchable, "shared": form.shared}
        own_lists.save_list(app(), me(), form.name, _posted_names(form), **options)
    except UsageError as error:
        return _page(shown, form, explained(error)), 400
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


def _page(shown: UsableList | None, form: ListForm, problem: str | None = None) -> str:
    editable = shown.editable if shown else own_lists.may_write_list(app(), me())
    return page("list", shown=shown, form=form, editable=editable, problem=problem)
