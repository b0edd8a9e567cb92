"""Chooses what becomes of each waiting decision in one message. It does no I/O."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from alertd.store.digests import Shown, WaitingDecision
from alertd.store.stories import Appearance

QUESTIONS_PER_TOPIC = 2
_ENTRIES_PER_QUESTION = 4  # when room is short

Key = tuple[int, int]  # subscription id, item id
Merit = tuple[str, float, bool]  # the lower, the better
Story = list[WaitingDecision]  # the first leads its entry


@dataclass
class Selection:
    entries: list[Story] = field(default_factory=list)  # best first within a topic
    questions: list[Story] = field(default_factory=list)
    marks: dict[Key, Shown] = field(default_factory=dict)
    merges: dict[Key, int] = field(default_factory=dict)  # to the item whose entry tells the story
    updates: set[Key] = field(default_factory=set)  # entries whose story was sent before its item was edited
    has_news: bool = False  # no matches, no mail

    def add(self, other: "Selection") -> None:
        """Takes in the selection of other topics."""
        self.entries += other.entries
        self.questions += other.questions
        self.marks |= other.marks
        self.merges |= other.merges
        self.has_news |= other.has_news

    def counts(self) -> Counter[tuple[int, Shown]]:
        return Counter((id, shown) for (id, _), shown in self.marks.items())


def select(
    ranked: Sequence[WaitingDecision],
    merits: Mapping[Key, Merit],
    story_of: Mapping[int, int],
    told: Mapping[int, Appearance],
    room: int,
) -> Selection:
    """Chooses from `ranked`, which has alerts before asks, best first. `told` has each story's latest appearance."""
    selection = Selection()
    stories: dict[int, Story] = defaultdict(list)
    for match in ranked:
        if match.vote is False or (match.vote and match.assessment.verdict != "alert"):
            selection.marks[match.key] = Shown.PASSED
        elif match.assessment.verdict == "hold":
            selection.marks[match.key] = Shown.HELD
        elif (earlier := told.get(story_of[match.stored.id])) and not _is_update(match, earlier):
            selection.marks[match.key], selection.merges[match.key] = Shown.REPEAT, earlier.item_id
        else:
            stories[story_of[match.stored.id]].append(match)
            if earlier:
                selection.updates.add(match.key)
            selection.has_news |= match.assessment.verdict == "alert" or match.assessment.rule_hit
    if not selection.has_news:
        # Held items go on waiting, to be counted in the next digest that is sent.
        selection.marks = {key: shown for key, shown in selection.marks.items() if shown != Shown.HELD}
        selection.marks |= {match.key: Shown.PASSED for story in stories.values() for match in story}
        return selection
    alerts = [story for story in stories.values() if story[0].assessment.verdict == "alert"]
    asks = [story for story in stories.values() if story[0].assessment.verdict == "ask"]
    selection.entries = _best(alerts, merits, room, room)
    spare = max(1, room // _ENTRIES_PER_QUESTION, room - len(alerts))
    selection.questions = _best(asks, merits, QUESTIONS_PER_TOPIC, spare)
    selection.marks |= {match.key: _unshown(match) for story in stories.values() for match in story}
    _show(selection, selection.entries, Shown.ENTRY)
    _show(selection, selection.questions, Shown.ASKED)
    return selection


def _is_update(match: WaitingDecision, earlier: Appearance) -> bool:
    """Tells whether the item came to match by an edit that the reader cannot have seen."""
    return match.edited and match.decided_at >= earlier.at


def _best(stories: list[Story], merits: Mapping[Key, Merit], most_per_topic: int, room: int) -> list[Story]:
    """Picks the stories that go in, and keeps their order. Among equals, the newest go in."""
    newest_first = sorted(stories, key=lambda story: max(map(_recency, story)), reverse=True)
    best_first = sorted(newest_first, key=lambda story: merits[story[0].key])
    chosen = {story[0].key for story in _in_turns(best_first, most_per_topic)[:room]}
    return [story for story in stories if story[0].key in chosen]


def _recency(match: WaitingDecision) -> tuple[float, int]:
    """Dates a match. Within one poll, ids are given out oldest first."""
    return match.decided_at, match.stored.id


def _in_turns(stories: list[Story], most_per_topic: int) -> list[Story]:
    """Takes each topic's best, then each one's second, so that a busy topic crowds out no other."""
    taken: Counter[int] = Counter()
    turns = []
    for story in stories:
        taken[story[0].subscription_id] += 1
        turns.append((taken[story[0].subscription_id], story))
    return [story for turn, story in sorted(turns, key=lambda pair: pair[0]) if turn <= most_per_topic]


def _unshown(match: WaitingDecision) -> Shown:
    if match.assessment.verdict == "alert":
        return Shown.MORE
    return Shown.HELD if match.assessment.rule_hit else Shown.PASSED


def _show(selection: Selection, stories: list[Story], shown: Shown) -> None:
    for lead, *others in stories:
        selection.marks[lead.key] = shown
        for other in others:
            selection.marks[other.key], selection.merges[other.key] = Shown.MERGED, lead.stored.id
