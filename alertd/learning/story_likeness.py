"""Whether two items tell the same story. In doubt they do not, since a wrong merge hides news.

A rewrite changes ordinary words in many places and keeps the facts. A template keeps the wording and changes a name,
a figure, or one word. So two items must be alike, and must not disagree.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise

from alertd.domain.item import StoredItem
from alertd.learning.story_sketch import Sketch, has_suffix, host, is_relayed

HOUR, NEWS_HOURS, RELAY_HOURS = 3600, 36, 6
LEAST_SHARED_PAIRS = 0.45  # of the shorter text's pairs of neighbouring words
COPIED = 0.85  # the share above which a text is a copy, not a rewrite
# In words. The shorter a text, the likelier that it is a form which is sent again for each new event.
SHORT_TEXT, FULL_TEXT, LONG_TEXT = 20, 40, 80
TELLING_TITLE = 5
REWRITE_PLACES = 3
OWN_PASSAGE = 15
MAIL = "mail:"  # how the guid of a letter or a newsletter's story begins
# One such word turns a story into another.
TURNING_WORDS = frozenset(
    {"not", "no", "never", "nicht", "kein", "pas", "non", "ne", "не", "нет", "不", "未"}
    | {"correct", "corrected", "correction", "retract", "retracted", "retraction", "resolv", "resolved"}
)


def same_story(a: Sketch, b: Sketch) -> bool:
    # Most pairs that share a key share only a stock phrase, and are not worth reading further.
    near = a.stored.item.url == b.stored.item.url or 3 * len(a.lead & b.lead) >= min(len(a.lead), len(b.lead))
    return near and _alike(a, b) and not _disagree(a, b) and not (a.is_cut and b.is_cut and _end_differently(a, b))


def _end_differently(a: Sketch, b: Sketch) -> bool:
    """Tells whether two long texts with like openings go on to say different things."""
    one, other = a.whole, b.whole
    if one.stored.item.text == other.stored.item.text:
        return False
    if one.is_cut or other.is_cut or _disagree(one, other):
        return True
    if a.text != b.text:
        return min(_own_passage(one, other), _own_passage(other, one)) >= 2 * OWN_PASSAGE
    # One opening is a form, or a copy. A copy may lose its end or gain a footer, but its own publisher adds only news.
    own = one.pairs - other.pairs, other.pairs - one.pairs
    return any(own) if _one_publisher(a, b) else all(own)


def _alike(a: Sketch, b: Sketch) -> bool:
    one, other = a.stored, b.stored
    if one.item.url == other.item.url != "" and one.source_id != other.source_id and _title_fits(a, b):
        return True
    if a.title == b.title and _is_passed_on(one, other):
        return True
    telling = min(a.title_length, b.title_length) >= TELLING_TITLE
    if one.item.url == other.item.url and all(each.item.guid.startswith(MAIL) for each in (one, other)):
        # Two newsletters may list one link in their own words. But a reply is not the letter that it quotes.
        return bool(one.item.url and telling and a.title == b.title) or (
            a.text == b.text and _read_alike(a, b, telling)
        )
    return _read_alike(a, b, telling)


def _is_passed_on(a: StoredItem, b: StoredItem) -> bool:
    """Tells whether one item is an aggregator's copy of the other.

    An aggregator hides the link, but its item has the publisher and about the time of the one that it passes on.
    """
    one, other = a.item, b.item
    if not (one.publisher or other.publisher) or host(one) != host(other) or not (one.published and other.published):
        return False
    return a.source_id != b.source_id and abs((one.published - other.published).total_seconds()) <= RELAY_HOURS * HOUR


def _read_alike(a: Sketch, b: Sketch, telling: bool) -> bool:
    length = min(a.text_length, b.text_length)
    if _may_be_a_new_event(a, b, length):
        return False
    if not length:
        return telling and a.title == b.title
    shared = _shared_pairs(a, b)
    syndicated = a.text == b.text and a.title_length >= TELLING_TITLE - 1 and host(a.stored.item) != host(b.stored.item)
    if a.title == b.title and (telling or syndicated):
        return shared >= LEAST_SHARED_PAIRS / 2
    if shared < LEAST_SHARED_PAIRS or length < SHORT_TEXT:
        return False
    # Titles that the texts do not bear out are different items over one footer.
    borne_out = min(_share(a.title, b.words), _share(b.title, a.words)) >= 0.4
    if length >= FULL_TEXT:
        return borne_out and (length >= LONG_TEXT or not 0 < a.title_length < 3)
    return borne_out and a.title_length >= 3 and _share(a.title, set(a.text)) >= 0.4 and _title_fits(a, b)


def _shared_pairs(a: Sketch, b: Sketch) -> float:
    return len(a.pairs & b.pairs) / max(1, min(len(a.pairs), len(b.pairs)))


def _may_be_a_new_event(a: Sketch, b: Sketch, length: float) -> bool:
    """Tells whether like words may report a new event.

    A status page says "Service restored" each time in the same words, and means it each time.
    """
    one, other = a.stored.item, b.stored.item
    dated = (one.published - other.published).total_seconds() if one.published and other.published else None
    gap = abs(a.stored.seen_at - b.stored.seen_at if dated is None else dated)
    # Days later, only a plain copy is old news. A story in the same words with changes has moved on.
    if gap > NEWS_HOURS * HOUR and not (length >= FULL_TEXT and _shared_pairs(a, b) >= COPIED and _title_fits(a, b)):
        return True
    if dated == 0 or not _one_publisher(a, b):
        return False
    return length < (LONG_TEXT if gap > HOUR and a.text == b.text else FULL_TEXT)


def _one_publisher(a: Sketch, b: Sketch) -> bool:
    one, other = a.stored.item, b.stored.item
    relayed = is_relayed(one) or (one.title == other.title and a.title_length >= TELLING_TITLE + 2 and has_suffix(one))
    return a.stored.source_id == b.stored.source_id and host(one) == host(other) and not relayed


def _title_fits(a: Sketch, b: Sketch) -> bool:
    """Tells whether one title says nothing that the other item does not."""
    return any(x.title and y.words.issuperset(x.title) for x, y in ((a, b), (b, a)))


def _share(words: list[str], among: set[str]) -> float:
    return sum(word in among for word in words) / len(words) if words else 1.0


def _disagree(a: Sketch, b: Sketch) -> bool:
    if (a.title, a.text) == (b.title, b.text):
        return False
    only_a, only_b = a.words - b.words, b.words - a.words
    if _titles_disagree(a, b) or _figures_disagree(a, b):
        return True
    if not (only_a and only_b):
        return _addition_matters(a, only_a, b) if only_a else _addition_matters(b, only_b, a)
    if _swapped(a, only_a & a.names, b, only_b & b.names):
        return True
    in_titles = only_a.intersection(a.title), only_b.intersection(b.title)
    one_publisher = _one_publisher(a, b)
    if one_publisher and _fill_one_form(a, b, *in_titles):
        return True
    places = _places(a, only_a), _places(b, only_b)
    if min(places) >= REWRITE_PLACES:
        return False
    # Hardly a word differs, so those that do were meant to: curl and wget, approves and rejects.
    if all(in_titles):
        return one_publisher or not (in_titles[0].isdisjoint(a.text) and in_titles[1].isdisjoint(b.text))
    is_form = max(places) < REWRITE_PLACES and (one_publisher or min(a.title_length, b.title_length) < TELLING_TITLE)
    return (is_form or min(a.text_length, b.text_length) < FULL_TEXT) and _swapped(a, only_a, b, only_b)


def _fill_one_form(a: Sketch, b: Sketch, subject_a: set[str], subject_b: set[str]) -> bool:
    """Tells whether both fill in one form.

    The titles are equal but for a subject of each one's own, or each text has a passage of its own.
    """
    frame_a, frame_b = ([word for word in x.title if word not in subject_a | subject_b] for x in (a, b))
    if subject_a and subject_b and frame_a == frame_b:
        return True
    return min(_own_passage(a, b), _own_passage(b, a)) >= OWN_PASSAGE


def _own_passage(sketch: Sketch, other: Sketch) -> int:
    """Counts the most words in a row of which the other text has no pair. A rewrite keeps a phrase here and there."""
    runs = groupby(pairwise(sketch.text), other.pairs.__contains__)
    return max((len(list(run)) for shared, run in runs if not shared), default=0)


def _addition_matters(longer: Sketch, added: set[str], other: Sketch) -> bool:
    """Tells whether added words make another story.

    Much more is the article behind a summary, but a word or two can deny a story or change its subject.
    """
    if len(added) >= REWRITE_PLACES:
        return False
    in_title = added.intersection(longer.title)  # "Linux kernel (Azure)" beside "Linux kernel"
    subject = in_title if _one_publisher(longer, other) else in_title & {*longer.text, *longer.figures}
    return bool(subject or TURNING_WORDS & added)


def _titles_disagree(a: Sketch, b: Sketch) -> bool:
    """Tells whether the titles disagree.

    A text often mentions the subject of its sister story, so titles are compared by themselves.
    """
    only_a, only_b = set(a.title).difference(b.title), set(b.title).difference(a.title)
    if TURNING_WORDS & (only_a | only_b) or (only_a & a.figures and only_b & b.figures):
        return True
    return bool(only_a and only_b) and _swapped(a, only_a & a.names, b, only_b & b.names)


def _figures_disagree(a: Sketch, b: Sketch) -> bool:
    """Tells whether one figure stands in another's place, or a rewrite brings other figures under another title."""
    only_a, only_b = a.figures - b.figures, b.figures - a.figures
    if only_a and only_b and (_swapped(a, only_a, b, only_b) or (a.title != b.title and _shared_pairs(a, b) < COPIED)):
        return True
    return any(a.figure_slots[slot].isdisjoint(b.figure_slots[slot]) for slot in a.figure_slots.keys() & b.figure_slots)


def _swapped(a: Sketch, only_a: set[str], b: Sketch, only_b: set[str]) -> bool:
    """Tells whether one of these words stands in a where one of those stands in b."""
    return bool(only_a and only_b) and not set(_neighbours(a, only_a)).isdisjoint(_neighbours(b, only_b))


def _neighbours(sketch: Sketch, words: set[str]) -> Iterator[tuple[str, str]]:
    for before, after in pairwise(["", *sketch.title, "", *sketch.text]):
        if after in words:
            yield "after", before
        if before in words:
            yield "before", after


def _places(sketch: Sketch, words: set[str]) -> int:
    """Counts how many different runs of these words the text has."""
    return len({tuple(run) for own, run in groupby(sketch.text, words.__contains__) if own})
