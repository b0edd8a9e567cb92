"""What becomes of each waiting decision in one message. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from alertd.store.digests import Match, Shown

QUESTIONS_PER_TOPIC = 2
_ENTRIES_PER_QUESTION = 4  # when room is short

Key = tuple[int, int]  # topic id, item id
Story = list[Match]  # the first leads its entry


@dataclass
class Selection:
    entries: list[Story] = field(default_factory=list)  # best first within a topic
    questions: list[Story] = field(default_factory=list)
    marks: dict[Key, Shown] = field(default_factory=dict)
    merges: dict[Key, int] = field(default_factory=dict)  # to the item whose entry tells the story
    has_news: bool = False  # no matches, no mail

    def counts(self) -> Counter[tuple[int, Shown]]:
        return Counter((topic_id, shown) for (topic_id, _), shown in self.marks.items())


def select(ranked: Sequence[Match], story_of: Mapping[int, int], told: Mapping[int, int], room: int) -> Selection:
    """`ranked` has alerts before asks, best first. `told` maps each story sent before to the item that told it."""
    selection = Selection()
    stories: dict[int, Story] = defaultdict(list)
    for match in ranked:
        if match.vote is False or (match.vote and match.assessment.verdict != "alert"):
            selection.marks[match.key] = Shown.PASSED
        elif match.assessment.verdict == "hold":
            selection.marks[match.key] = Shown.HELD
        elif (story := story_of[match.stored.id]) in told:
            selection.marks[match.key], selection.merges[match.key] = Shown.REPEAT, told[story]
        else:
            stories[story].append(match)
            selection.has_news |= match.assessment.verdict == "alert" or match.assessment.rule_hit
    alerts = [story for story in stories.values() if story[0].assessment.verdict == "alert"]
    asks = [story for story in stories.values() if story[0].assessment.verdict == "ask"]
    selection.entries = _in_turns(alerts, room)[:room]
    spare = max(1, room // _ENTRIES_PER_QUESTION, room - len(alerts))
    selection.questions = _in_turns(asks, QUESTIONS_PER_TOPIC)[:spare]
    selection.marks |= {match.key: _unshown(match) for story in stories.values() for match in story}
    _show(selection, selection.entries, Shown.ENTRY)
    _show(selection, selection.questions, Shown.ASKED)
    return selection


def _in_turns(stories: list[Story], most_per_topic: int) -> list[Story]:
    """Each topic's best, then each one's second, so that a busy topic crowds out no other."""
    taken: Counter[int] = Counter()
    turns = []
    for story in stories:
        taken[story[0].topic_id] += 1
        turns.append((taken[story[0].topic_id], story))
    return [story for turn, story in sorted(turns, key=lambda pair: pair[0]) if turn <= most_per_topic]


def _unshown(match: Match) -> Shown:
    if match.assessment.verdict == "alert":
        return Shown.MORE
    return Shown.HELD if match.assessment.rule_hit else Shown.PASSED


def _show(selection: Selection, stories: list[Story], shown: Shown) -> None:
    for lead, *others in stories:
        selection.marks[lead.key] = shown
        for other in others:
            selection.marks[other.key], selection.merges[other.key] = Shown.MERGED, lead.stored.id
