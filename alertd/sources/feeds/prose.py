"""Turns titles and bodies into plain text, where a feed does not say whether they are markup."""

import html
import re

from alertd.text.html import visible_text

INLINE_TAGS = "a|abbr|b|big|cite|code|em|font|i|mark|p|q|s|small|span|strong|sub|sup|tt|u"
_INLINE_PAIR = re.compile(rf"<({INLINE_TAGS})(?:\s[^<>]{{0,500}})?>(.{{0,500}}?)</\1\s*>", re.I | re.S)
_BREAK = re.compile(r"<br\s*/?>|<img\s[^<>]*>", re.I)
_MARKUP = re.compile(r"</[a-z][\w:-]*\s*>|<(?:br|hr|p|li|div)\s*/?>|<[a-z]\w*\s+[\w:-]+\s*=|<!--", re.I)
_QUOTED_MARKUP = re.compile(r"`|<(?:!--|script|style|iframe|svg|object|select|template|textarea|title)", re.I)
_REFERENCE = re.compile(r"&#?\w{1,32};")
_MAX_NESTING = 4
_MAX_TITLE = 10_000
_OPENING = 200


def plain_text(text: str) -> str:
    """Returns one line per paragraph, as `visible_text` does."""
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def guessed_text(text: str) -> str:
    """Reads the text as HTML only if it has a real tag, so that `a<b` and `Vec<T>` stay words."""
    return visible_text(text) if _MARKUP.search(text) else plain_text(_unescaped(text))


def field_text(text: str) -> str:
    """Reads a field of a JSON document, where an advisory in Markdown may quote tags that would swallow its text."""
    quotes_markup = not text.startswith("<") and _QUOTED_MARKUP.search(text)
    return plain_text(_unescaped(text)) if quotes_markup else guessed_text(text)


def guessed_title(text: str) -> str:
    """Drops formatting tags from a title. Any other angle bracket is what the title is about."""
    text = _BREAK.sub(" ", text[:_MAX_TITLE])
    for _ in range(min(text.count("</"), _MAX_NESTING)):
        text = _INLINE_PAIR.sub(r"\2", text)
    return " ".join(_unescaped(text).split())


def unescaped_again(title: str) -> str:
    """Reads a title that was escaped once too often. A bare `&` or `<` shows that its references are meant."""
    return title if "&" not in title or re.search("[&<]", _REFERENCE.sub("", title)) else _unescaped(title).strip()


def opening_words(text: str) -> str:
    """Makes a title for an item that has none, from its first line."""
    line = text.partition("\n")[0]
    return line if len(line) <= _OPENING else line[:_OPENING].rsplit(" ", 1)[0] + "…"


def _unescaped(text: str) -> str:
    """Reads whole references only. `html.unescape` alone would also read the `&copy` of `?a=1&copy=2`."""
    return _REFERENCE.sub(lambda match: html.unescape(match[0]), text)
