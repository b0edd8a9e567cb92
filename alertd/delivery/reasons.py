"""Puts a decision's reason, or a source's failure, into a few words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from alertd.base.wording import shorten
from alertd.domain.decision import Assessment
from alertd.domain.item import Item
from alertd.workspace.roster import Topic

MOST_WORDS = 4
_LONGEST_WORD = 40
_FOLDERS = re.compile(r"(?<![^\s(])/[^:]*/")
_ADVICE = re.compile(r"(?:; |, or )(?:(?!; |, or )[^`])*`[^;]*")
_IN_UTC = re.compile(r"(\d{4}-[01]\d-[0-3]\d [0-2]\d:[0-5]\d(?::[0-5]\d)?) UTC")


def reason(topic: Topic, item: Item, assessment: Assessment) -> str:
    """Words a reason, such as `matched gold, "bank of england"` or `found by your votes: bullion, ounce`."""
    whose = "your team's" if topic.is_shared else "your"
    votes = f"{whose} votes" if topic.query else f"{whose} examples and votes"
    if assessment.basis == "spam":
        return "looks like spam"
    if assessment.basis == "always":
        terms = topic.always_rule.matched_terms(item)
        return _with_words("always sent", ": ", terms)
    if assessment.verdict == "hold":
        return _with_words(f"held back by {votes}", ": ", assessment.words)
    if assessment.verdict is None:
        return "does not match"
    if not assessment.rule_hit:
        return _with_words(f"found by {votes}", ": ", assessment.words)
    found = [f"found by {item.found_by}"] if item.found_by else []
    if found and not topic.rule.matches(replace(item, found_by="")):
        return found[0]
    # A query of filters alone, or one edited since, has no terms to name.
    return "; ".join([_with_words("matched", " ", topic.rule.matched_terms(item) or ["your query"]), *found])


def _with_words(opening: str, joint: str, words: Sequence[str]) -> str:
    listed = ", ".join(shorten(word, _LONGEST_WORD) for word in words[:MOST_WORDS])
    return f"{opening}{joint}{listed}" if listed else opening


def for_readers(error: str, timezone: str) -> str:
    """Reword a source's error for someone without a shell: no folders, no advice that quotes a command, no UTC."""

    def local(found: re.Match[str]) -> str:
        when = datetime.fromisoformat(f"{found[1]}Z").astimezone(ZoneInfo(timezone))
        return f"{when.day} {when:%b} at {when:%H:%M}"

    return _IN_UTC.sub(local, _ADVICE.sub("", _FOLDERS.sub("", error))).replace("`", "")
