"""Groups a mail's lines into the stories that it lists, and the rest."""

import re
from collections import Counter
from itertools import groupby, pairwise
from statistics import median

from alertd.sources.mail import furniture
from alertd.sources.mail.briefs import first_sentence
from alertd.sources.mail.lines import Line, Link, Story, word_count
from alertd.sources.mail.mime import URL

MIN_UNLINKED_WORDS = 15
MIN_PROSE_WORDS = 15
MIN_SUMMARY_WORDS = 4
MAX_MENU_WORDS = 4

GOOGLE_SETTINGS = re.compile(
    r"https?://(?:\w+\.)?google(?:\.\w+){1,2}/"
    r"(?:alerts|scholar_(?:alerts|share|settings)|citations(?!.*view_citation)|scholar\?(?:.*&)?q=)"
)
_GOOGLE_BUTTON = re.compile(r"/alerts/(?:feedback|share)|/scholar_share|library_add")  # each result has its own
# A result's own snippet may hold any of those words, so in Google's mail only its own count.
_GOOGLE_FURNITURE = re.compile(
    r"You have received this email|This message was sent by Google|(?:Unsubscribe|NEWS|WEB|BLOGS|VIDEO|BOOKS)$"
)
_BYLINE = re.compile(r"(?:[Bb]y|[Vv]on|[Pp]ar|[Pp]or) [A-Z]")
_MORE = re.compile(r"(?i)(?:more|all) (?:\w+ ){0,2}(?:news|stories|headlines|articles|products)\W*")
_LABEL = re.compile(r"\W*(?:\d{1,3}\W+|\[\w+\]\s*|\w+:\s+)*")
_SEPARATOR = re.compile(r"\s*(?:$|[-–—:|·•(\[.])")


class Listing:
    """Finds the stories of a list of links.

    A story opens with a linked title; or with a heading, and is closed by a link; or is one paragraph with its link.
    """

    def __init__(self, lines: list[Line], from_google: bool) -> None:
        self._from_google = from_google  # then every link but its own is a result
        anchors = {(line.anchor(link), link.url) for line in lines for link in line.links}
        self._uses = Counter(anchor for anchor, _ in anchors)
        self._entries: list[Story] = []
        self._open: Story | None = None
        self._cited: dict[int, str] = {}  # the first link in each entry's text
        self.rest: list[str] = []
        polls = set() if from_google else furniture.poll_lines(lines)
        for position, (line, following) in enumerate(pairwise([*lines, Line("")])):
            is_last_word = position >= len(lines) - 2 and furniture.is_footer(line) and not from_google
            if position in polls or is_last_word or self._is_furniture(line, following):
                self._open = None
                self.rest.append(line.text)
            else:
                self._place(line, following)
        self.stories = self._settle()

    def _place(self, line: Line, following: Line) -> None:
        entry = self._open
        if entry and not entry.url and entry.body and (_is_button(line) or _closes(entry, line, following)):
            entry.url, entry.is_closed = line.links[0].url, True
            self.rest.append(line.text)
        elif entry and entry.url and entry.head.look != "plain" and line.text.startswith("+ "):
            self._add(entry, line)  # It names further reading.
        elif (link := self._headline(line, following)) and not (entry and self._continues(entry, line, link)):
            end = link.end if line.look == "plain" or line.words > 30 else len(line.text)
            summary = line.text[end:].lstrip(" -–—:|·•.")
            label = "" if self._from_google else line.text[: link.start].strip()
            body = [text for text in (summary, label if re.search(r"[^\W\d]", label) else "") if text]
            self._start(Story(line, line.text[link.start : end].strip(), link.url, body))
        elif furniture.announces_advert(line) and furniture.is_label(line) and not self._from_google:
            self._start(Story(line, line.text))
        elif entry and self._is_label(entry, line, following):
            self._open = None
            self.rest.append(line.text)
        elif self._is_heading(line):
            self._start(Story(line, line.text))
        elif (url := self._last_link(line)) and entry and self._awaits_link(entry, line):
            entry.url, entry.is_closed = url, True
            self._add(entry, line)
        elif url and line.words >= 6 and (entry is None or entry.is_closed or not entry.url or line.is_bullet):
            self._start(Story(line, first_sentence(line.text), url, [line.text], is_closed=True, has_headline=False))
        elif entry and (not entry.is_closed or _goes_on(entry, line)):
            entry.is_closed = False
            self._add(entry, line)
        else:
            self.rest.append(line.text)

    def _start(self, entry: Story) -> None:
        self._entries.append(entry)
        self._open = entry

    def _add(self, entry: Story, line: Line) -> None:
        is_button = len(line.links) == 1 and line.words <= 5 and self._is_invitation(line, line.links[0])
        is_aside = is_button or (_is_post(line) and not (entry.url or entry.body))
        (self.rest if is_aside else entry.body).append(line.text)
        if line.links and not is_aside:
            self._cited.setdefault(id(entry), line.links[0].url)

    def _is_furniture(self, line: Line, following: Line) -> bool:
        if not line.text or _is_googles_own(line):
            return True
        if self._from_google:
            return bool(_GOOGLE_FURNITURE.match(line.text))
        if furniture.is_menu(line):
            return True
        if not furniture.is_footer(line):
            return False
        is_button = line.is_all_link and line.words <= MAX_MENU_WORDS and following.words < MIN_SUMMARY_WORDS
        is_title = (line.look != "plain" and not is_button) or (self._headline(line, following) and line.words > 7)
        return not is_title

    def _is_label(self, entry: Story, line: Line, following: Line) -> bool:
        """Tells whether a line names a section, between the story above it and the next one's link."""
        if self._from_google or not entry.url or entry.is_closed or not (entry.body or entry.head.is_bullet):
            return False
        opens_story = following.look == "heading" or following.is_bullet or self._headline(following, line)
        return furniture.is_label(line) and (not line.words or bool(following.links and opens_story))

    def _is_invitation(self, line: Line, link: Link) -> bool:
        anchor = line.anchor(link)
        return word_count(anchor) <= 5 and bool(
            self._uses[anchor] > 2 or furniture.INVITATION.match(anchor) or URL.match(anchor)
        )

    def _headline(self, line: Line, following: Line) -> Link | None:
        link = line.links[0] if line.links and not _is_post(line) else None
        if link is None or link.start > 30 or not _LABEL.fullmatch(line.text[: link.start]):
            return None
        anchor, after = word_count(line.anchor(link)), line.text[link.end :]
        if self._from_google and "google.com/scholar?cites" not in link.url:
            return link if anchor else None
        is_set_off = _SEPARATOR.match(after) or line.look != "plain" or (anchor >= 4 and after.lstrip()[0].isupper())
        if not anchor or not is_set_off or self._is_invitation(line, link):
            return None
        unlinked = line.words - sum(word_count(line.anchor(one)) for one in line.links)
        is_telling = anchor >= 3 or line.look == "heading" or unlinked >= 5
        return link if is_telling or (len(line.links) == 1 and self._is_like_the_last(line, following)) else None

    def _is_like_the_last(self, line: Line, following: Line) -> bool:
        """Tells whether a short link stands just as the last story did. Otherwise it is a byline or a menu."""
        last = self._open
        if not (last and last.url) or (last.head.look, last.head.is_bullet) != (line.look, line.is_bullet):
            return False
        if not last.body:
            return line.is_bullet and line.words > 1
        return not following.links and following.look == "plain" and following.words >= 5

    def _continues(self, entry: Story, line: Line, link: Link) -> bool:
        """Tells whether a link belongs to the open story, as a summary or a byline may."""
        under_title = entry.url and entry.head.look != "plain" and line.look == "plain" and not line.is_bullet
        return link.url == entry.url or bool(under_title and not entry.body and not entry.is_closed)

    def _is_heading(self, line: Line) -> bool:
        entry, words = self._open, line.words
        if line.links or not 0 < words <= 25:
            return False
        is_under_heading = entry and not (entry.url or entry.body) and entry.head.font_size > line.font_size
        if entry and is_under_heading and (_BYLINE.match(line.text) or entry.head.words >= max(4, words)):
            return False
        is_free = entry is None or entry.is_closed
        if line.look != "plain":
            return line.look == "heading" or is_free or not (entry and entry.url)
        # Without any markup, a title shows only by its place and its lack of a full stop.
        after_preamble = bool(entry and entry.body and not entry.url and len(self._entries) == 1)
        return (is_free or after_preamble) and words >= 3 and line.text[-1] not in ".,:;!。"

    def _last_link(self, line: Line) -> str:
        """Returns the link that ends the line, or the first in an item of a list."""
        if not line.links or _is_post(line):
            return ""
        last = line.links[-1]
        ends_line = word_count(line.text[last.end :]) == 0 and word_count(line.anchor(last)) <= 5
        return last.url if ends_line else line.links[0].url if line.is_bullet else ""

    def _awaits_link(self, entry: Story, line: Line) -> bool:
        """Tells whether a title's link may be on this line.

        A section's short name is not the title of the paragraph under it.
        """
        return not entry.url and not line.is_bullet and (word_count(entry.title) >= 3 or line.words <= 5)

    def _settle(self) -> list[Story]:
        stories: dict[str, Story] = {}
        styles = Counter(_style(one.head) for one in self._entries if one.url and one.head.look == "heading")
        headlines = {style for style, count in styles.items() if count >= 2 and not self._from_google}
        taken = {entry.url for entry in self._entries}
        furnishing = set() if self._from_google else _menus_and_adverts(self._entries)
        for entry in self._entries:
            is_citation = self._from_google and entry.title.startswith("[")  # Scholar has no link for it.
            is_like_the_others = _style(entry.head) in headlines and entry.words >= MIN_UNLINKED_WORDS
            if is_like_the_others and not entry.url and (cited := self._cited.get(id(entry), "")) not in taken:
                entry.url = cited
            if id(entry) in furnishing or not (entry.url or is_citation or is_like_the_others):
                self.rest += [entry.title, *entry.body]
            elif (first := stories.setdefault(entry.url or entry.title, entry)) is not entry:
                first.body += [text for text in (entry.title, *entry.body) if text != first.title]
        found = list(stories.values())
        if len(found) > 1 and not (self._from_google or found[-1].is_closed):
            # Nothing marks the end of the last story, so it is taken to be no longer than the others.
            longest = max(len(story.body) for story in found[:-1])
            self.rest += found[-1].body[longest:]
            del found[-1].body[longest:]
        return found


def _goes_on(entry: Story, line: Line) -> bool:
    """Tells whether a section goes on.

    Prose after a link shows that the link was only a source or a caption within the section.
    """
    is_section = entry.head.look == "heading" and not entry.head.links and line.look == "plain"
    return is_section and line.words >= MIN_PROSE_WORDS


def _menus_and_adverts(entries: list[Story]) -> set[int]:
    """Returns the ids of adverts, of linked labels, and of runs of short bare links beside stories with summaries."""
    adverts = [one for one in entries if furniture.announces_advert(one.head) and not one.head.links]
    announcements = {id(one) for one in adverts if not one.body and not one.url}
    found = [*adverts, *(one for before, one in pairwise(entries) if id(before) in announcements)]
    found += [one for one in entries if furniture.asks_to_refer([one.title, *one.body])]
    found += [one for one in entries if furniture.is_paid_for(one.title, one.body)]
    found += [one for one, following in pairwise(entries) if _is_linked_label(one, following)]
    if sum(bool(one.url) and not _is_bare(one) for one in entries) >= 3:
        for _, group in groupby(entries, lambda one: (_style(one.head), one.head.is_all_link)):
            # Whatever follows a menu has been taken for the text of its last link.
            *run, last = group
            if (
                len(run) > 1
                and all(map(_is_bare, run))
                and median(word_count(one.title) for one in run) <= MAX_MENU_WORDS
            ):
                found += [*run, last] if word_count(last.title) <= MAX_MENU_WORDS else run
        found += [one for one in entries if _is_bare(one) and (_is_button(one.head) or _MORE.fullmatch(one.title))]
    return set(map(id, found))


def _is_linked_label(entry: Story, following: Story) -> bool:
    stands_out = (entry.head.look != "plain", entry.head.font_size) > (
        following.head.look != "plain",
        following.head.font_size,
    )
    return _is_bare(entry) and entry.head.words <= 3 and stands_out


def _is_bare(entry: Story) -> bool:
    return bool(entry.url) and not entry.body


def _is_button(line: Line) -> bool:
    return (
        line.is_all_link and line.words <= 9 and line.look != "heading" and bool(furniture.INVITATION.match(line.text))
    )


def _closes(entry: Story, line: Line, following: Line) -> bool:
    """Tells whether a line is the button that ends a story.

    A short link that ends a heading's text, with no summary of its own, is a button whatever it says.
    """
    is_short_link = line.is_all_link and line.words <= 5 and line.look != "heading" and not line.is_bullet
    ends = following.look == "heading" or not following.text or following.words < MIN_SUMMARY_WORDS
    return entry.head.look == "heading" and is_short_link and ends and not _is_post(line)


def _style(line: Line) -> tuple[str, float]:
    return line.look, line.font_size


def _is_post(line: Line) -> bool:
    return line.is_quoted and line.is_all_link and line.look == "plain"


def _is_googles_own(line: Line) -> bool:
    """Tells whether a line is only Google's buttons or settings.

    A result's title or snippet may share its line with the buttons.
    """
    own = [link for link in line.links if GOOGLE_SETTINGS.match(link.url)]
    if all(_GOOGLE_BUTTON.search(link.url) for link in own):
        return bool(own) and line.words == sum(word_count(line.anchor(link)) for link in own)
    return True
