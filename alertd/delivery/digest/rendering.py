"""Renders templates: the operator's where there is one, and the shipped one where that is missing or broken."""

import os
import traceback
from functools import lru_cache
from pathlib import Path

import css_inline
from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError, select_autoescape

from alertd.base.files import shipped
from alertd.delivery.digest.view import View

SUBJECT, HTML, TEXT, CHANNEL = "digest.subject.txt", "digest.html", "digest.txt", "digest.channel.txt"


class Templates:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._own = _environment(folder, shipped("templates"))
        self._shipped = _environment(shipped("templates"))

    def render(self, name: str, view: View, problems: set[str]) -> str:
        """Adds to `problems` if the operator's template had to be passed over."""
        try:
            return _render(self._own, name, view)
        except Exception as error:  # a template is a program, and can raise anything
            text = _render(self._shipped, name, view)
            problems.add(self._problem(name, error))
            return text

    def check(self) -> set[str]:
        """Returns the problems that show without a digest to render."""
        problems = set()
        for name in (SUBJECT, HTML, TEXT, CHANNEL):
            try:
                self._own.get_template(name)
            except (TemplateError, OSError, UnicodeError) as error:
                problems.add(self._problem(name, error))
        return problems

    def _problem(self, name: str, error: Exception) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"{frame.filename}:{frame.lineno}" for frame in frames if self.folder in Path(frame.filename).parents]
        place = places[-1] if places else self.folder / name
        return f"the template {place} is broken, so the shipped one is used: {error}"


def templates_in(folder: Path) -> Templates:
    """Returns a folder's templates, loaded anew when a file is added.

    Jinja notices a changed file, but not a new one that overrides a template which it has loaded.
    """
    return _templates(folder, os.path.isdir(folder) and folder.stat().st_mtime_ns)  # noqa: PTH112 (never raises)


@lru_cache(1)
def _templates(folder: Path, _changed_at: int) -> Templates:
    return Templates(folder)


def _environment(*folders: Path) -> Environment:
    return Environment(
        loader=FileSystemLoader(folders, encoding="utf-8-sig"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _render(environment: Environment, name: str, view: View) -> str:
    text = environment.get_template(name).render(digest=view).strip()
    if not text:
        raise TemplateError("it gives no text")
    # Many mail readers drop <style>, so its rules are copied to the elements.
    return css_inline.inline(text, minify_css=True) if name == HTML else text
