"""Reads a paragraph that tells a whole story and links to its source."""

import re

from alertd.sources.mail.lines import Line, Story, word_count

MIN_BRIEF_WORDS = 8
MIN_HEADLINE_WORDS = 4
MAX_TITLE = 140

_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])\s|(?<=[。！？])|(?<=.{12}) [–—] |https?://")
_BREAK = re.compile(r"\s*(?:$|[-–—:|·•(])")


def as_brief(line: Line) -> Story | None:
    """Returns None unless the paragraph opens with a title, or has a link as an item of a list or at either end."""
    if line.is_quoted or line.words < (MIN_HEADLINE_WORDS if line.is_bullet and line.is_all_link else MIN_BRIEF_WORDS):
        return None
    url, linked_until = "", 0
    if line.links:
        first = line.links[0]
        url, linked_until = first.url, 0 if word_count(line.text[: first.start]) else first.end
    lead = line.text[: max(line.bold_until, linked_until)].strip()
    summary = line.text[len(lead) :].lstrip(" -–—:|·•")
    is_set_off = lead.endswith((".", ":", "!", "?", "。")) or _BREAK.match(line.text[len(lead) :])
    if is_set_off and word_count(lead) >= 2 and len(lead) <= MAX_TITLE and (url or summary):
        is_headline = word_count(lead) >= MIN_HEADLINE_WORDS
        return Story(line, lead.rstrip(" .:–—"), url, [summary] if summary else [], True, is_headline)
    if url and (lead or line.is_bullet or not word_count(line.text[line.links[-1].end :])):
        return Story(line, first_sentence(line.text), url, [line.text], is_closed=True, has_headline=False)
    return None


def first_sentence(text: str) -> str:
    sentence = _SENTENCE_END.split(text[:400], maxsplit=1)[0].strip(" :-–—") or text
    return sentence if len(sentence) <= MAX_TITLE else sentence[:MAX_TITLE].rsplit(" ", 1)[0] + "…"
