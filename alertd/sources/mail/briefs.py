"""Reads paragraphs that each tell a whole story and link to its source."""

import re
from itertools import pairwise

from alertd.sources.mail.cohesion import MAX_OF_UNRELATED, cohesion
from alertd.sources.mail.lines import Line, Split, Story, word_count

MIN_BRIEF_WORDS = 8
MIN_HEADLINE_WORDS = 4
MIN_PARAGRAPHS = 5
MIN_PARAGRAPH_WORDS = 15
MAX_TITLE = 140

_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])\s|(?<=[。！？])|(?<=.{12}) [–—] |https?://")
_NUMBER = re.compile(r"^(\d{1,2})[.):/] +")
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


def split_at_paragraphs(lines: list[Line]) -> Split | None:
    """Splits a mail that is a series of paragraphs with sources, each opened by its number or by words in bold."""
    sourced = [line for line in lines if line.links and line.words >= MIN_PARAGRAPH_WORDS and not line.is_quoted]
    numbers = {at: int(found[1]) for at, line in enumerate(lines) if (found := _NUMBER.match(line.text))}
    if len(numbers) >= MIN_PARAGRAPHS and all(one < following for one, following in pairwise(numbers.values())):
        # What stands between two numbers, such as a quotation, belongs to the first.
        groups = [lines[start:end] for start, end in pairwise([*numbers, max(numbers) + 1])]
    else:
        groups = [[line] for line in sourced if 0 < line.bold_until < len(line.text) and not line.is_bullet]
    stories = list(map(_paragraphs_story, groups))
    if len(stories) < MIN_PARAGRAPHS or 4 * sum(bool(group[0].links) for group in groups) < 3 * len(groups):
        return None
    if cohesion([" ".join(story.body) for story in stories]).cosine > MAX_OF_UNRELATED:
        return None
    told = {id(line) for group in groups for line in group}
    return Split(stories, [line.text for line in lines if id(line) not in told])


def _paragraphs_story(group: list[Line]) -> Story:
    head = group[0]
    url = next((link.url for line in group for link in line.links), "")
    title = first_sentence(_NUMBER.sub("", head.text))
    return Story(head, title, url, [line.text for line in group if line.text], is_closed=True, has_headline=False)


def first_sentence(text: str) -> str:
    sentence = _SENTENCE_END.split(text[:400], maxsplit=1)[0].strip(" :-–—") or text
    return sentence if len(sentence) <= MAX_TITLE else sentence[:MAX_TITLE].rsplit(" ", 1)[0] + "…"
