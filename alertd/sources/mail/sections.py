"""Splits a newsletter at its headings, where each heads a story of its own and need not be a link."""

import re
from collections import Counter
from dataclasses import dataclass, field
from statistics import median

from alertd.sources.mail import furniture
from alertd.sources.mail.briefs import as_brief
from alertd.sources.mail.cohesion import MAX_OF_ONE_FIELD, MAX_OF_STORIES, MAX_OF_UNRELATED, cohesion
from alertd.sources.mail.lines import Line, Link, Split, Story, word_count
from alertd.sources.mail.outline import NUMBER, story_headings

MIN_STORY_WORDS = 12
MIN_UNLINKED_WORDS = 30
MAX_INTRODUCTION_WORDS = 130  # A longer one shows an essay, whose headings only divide it.
MIN_BRIEFS_SHARE = 0.4  # of the mail; below it, only paragraphs with a headline are stories of their own
MAX_FOOTER_SHARE = 0.08

_MORE = re.compile(r"\W*(?:(?:read|full|continue|keep reading|go deeper)\b|(?:find out|learn) more)", re.IGNORECASE)


@dataclass(slots=True)
class _Part:
    head: Line
    labels: list[Line] = field(default_factory=list)  # They stand above the heading.
    body: list[Line] = field(default_factory=list)
    is_dated: bool = False  # A date or a byline stands under the heading.

    @property
    def words(self) -> int:
        return sum(line.words for line in self.body if not line.is_quoted or not line.is_all_link)

    @property
    def is_numbered(self) -> bool:
        return bool(NUMBER.match(self.head.text))

    @property
    def links(self) -> list[str]:
        """Lists its addresses, the likeliest to be the story's own first."""
        own = [line for line in self.body if not (line.is_quoted and line.is_all_link)]
        links = [(line, link) for line in own for link in line.links]
        more = [link for line, link in links if line is own[-1] and _offers_more(line, link)]
        cited = [link for line, link in links if not (line.is_all_link and furniture.INVITATION.match(line.text))]
        return [link.url for link in (*self.head.links, *more, *cited)]

    @property
    def leads_on(self) -> bool:
        """Tells whether it ends with a button or a link to the whole story, which no part of an essay does."""
        if not (self.body and (last := self.body[-1]).links) or last.is_quoted:
            return False
        is_button = last.is_all_link and last.look != "plain" and last.words <= 5
        return is_button or any(_offers_more(last, link) for link in last.links)

    @property
    def is_story(self) -> bool:
        texts = [line.text for line in self.body]
        is_advert = any(map(furniture.announces_advert, [*self.labels, self.head]))
        if is_advert or furniture.is_paid_for(self.head.text, texts) or furniture.asks_to_refer(texts):
            return False
        if self.is_numbered or self.head.is_all_link:
            return bool(self.body)
        prose = sum(line.words for line in self.body if line.look == "plain" and line.words >= 6 and not line.is_quoted)
        return prose >= (MIN_STORY_WORDS if self.links or self.head.words >= 4 else MIN_UNLINKED_WORDS)


def _offers_more(line: Line, link: Link) -> bool:
    return bool(_MORE.match(line.anchor(link)) or (_MORE.match(line.text) and line.text[: link.start].endswith(": ")))


def split_at_headings(lines: list[Line]) -> Split | None:
    """Returns None if the mail has no series of headings, and no stories if they only divide one text."""
    if not (starts := story_headings(lines)):
        return None
    introduction, sections, rest = _cut(lines, starts)
    if sections and sections[0].is_dated and 2 * sum(section.is_dated for section in sections[1:]) < len(sections) - 1:
        introduction += _all(sections.pop(0))  # It is the mail's own title.
    told = [section for section in sections if section.is_story]
    briefs = [_briefs(section) for section in told]
    is_of_briefs = sum(one.words for some in briefs for one in some) >= MIN_BRIEFS_SHARE * sum(
        one.words for one in lines
    )
    if len(told) < 2:
        return None
    if not (is_of_briefs or _stand_apart(introduction, told)):
        return Split([], [line.text for line in lines])
    rest += [line for section in sections for line in (section.labels if section.is_story else _all(section))]
    stories: list[Story] = []
    taken: set[str] = set()
    for section, some in zip(told, briefs, strict=True):
        if some and (is_of_briefs or (len(some) > 1 and 3 * sum(one.has_headline for one in some) >= 2 * len(some))):
            stories += some
            taken.update(brief.url for brief in some)
            heads = {id(brief.head) for brief in some}
            rest += [line for line in (section.head, *section.body) if id(line) not in heads]
        else:
            # A link that an earlier story has would make the two count as one.
            url = next((url for url in section.links if url not in taken), "")
            taken.add(url)
            title = re.sub(r"^\d{1,2}[.)] +", "", section.head.text).removesuffix(":")
            stories.append(Story(section.head, title, url, [line.text for line in section.body if line.text]))
    left = {id(line) for line in (*introduction, *rest)}
    return Split(stories, [line.text for line in lines if id(line) in left])


def _all(section: _Part) -> list[Line]:
    return [*section.labels, section.head, *section.body]


def _cut(lines: list[Line], starts: set[int]) -> tuple[list[Line], list[_Part], list[Line]]:
    """Returns what stands before the first heading, the sections, and the furniture between and after them."""
    introduction, sections, rest = list[Line](), list[_Part](), list[Line]()
    polls, last_start = furniture.poll_lines(lines), max(starts)
    body, left = introduction, sum(line.words for line in lines)
    footer_words = MAX_FOOTER_SHARE * left
    for position, line in enumerate(lines):
        left -= line.words
        if furniture.is_footer(line) and line.words <= 30 and (position > last_start or left <= footer_words):
            return introduction, sections, rest + lines[position:]
        if position in polls:
            (body := rest).append(line)
        elif position in starts or (sections and furniture.announces_advert(line)):
            section = _Part(line)
            while body and body is not rest and (furniture.is_label(body[-1]) or furniture.announces_advert(body[-1])):
                section.labels.append(body.pop())
            if sections and not sections[-1].body and not sections[-1].head.is_all_link:
                section.labels += _all(sections.pop())
            sections.append(section)
            body = section.body
        elif furniture.is_footer(line) and line.words <= 30:
            rest.append(line)
            if sections and len(body) <= 2:
                sections[-1].is_dated = True  # "View online" stands beside the date.
        else:
            if sections and len(body) <= 2 and furniture.is_dateline(line):
                sections[-1].is_dated = True
            body.append(line)
    return introduction, sections, rest


def _briefs(section: _Part) -> list[Story]:
    """Returns the paragraphs of a section that is a list of short stories. A number shows that it is one story."""
    if section.is_numbered or section.head.is_all_link:
        return []
    found = [brief for line in section.body if (brief := as_brief(line))]
    bullets = [brief for brief in found if brief.head.is_bullet]
    # Paragraphs that only open with a word in bold may be the parts of one story.
    parts = [brief.head.text for brief in found if not (brief.has_headline or brief.head.is_bullet)]
    if len(parts) > 1 and 2 * len(parts) > len(found) and cohesion(parts).cosine > MAX_OF_UNRELATED:
        return []
    is_list = 2 * _words_of(bullets) >= section.words or (len(found) > 1 and _words_of(found) >= 0.8 * section.words)
    return found if is_list and 2 * sum(bool(brief.url) for brief in found) >= len(found) else []


def _words_of(briefs: list[Story]) -> int:
    return sum(brief.head.words for brief in briefs)


def _share_a_form(sections: list[_Part]) -> bool:
    """Tells stories that are written to one pattern, by a lead-in such as "Why it matters:" that most of them have."""
    leads = Counter(
        lead
        for section in sections
        for lead in {line.text[: line.bold_until].strip() for line in section.body if line.look == "plain"}
        if word_count(lead) >= 2 and lead.endswith(":") and not lead.istitle()  # That would be a speaker's name.
    )
    return any(count >= 3 and 3 * count >= 2 * len(sections) for count in leads.values())


def _stand_apart(introduction: list[Line], sections: list[_Part]) -> bool:
    """Tells stories from the parts of an essay or an advisory."""
    if len(sections) >= 3 and 3 * sum(section.leads_on for section in sections) >= 2 * len(sections):
        return True
    sourced = sum(bool(section.links) for section in sections) / len(sections)
    if sourced >= 0.6 and _share_a_form(sections):
        return True
    shared = cohesion([" ".join(line.text for line in section.body) for section in sections])
    opening = sum(line.words for line in introduction if line.words >= 15 and not line.is_bullet)
    is_interview = 3 * sum(section.head.text.endswith("?") for section in sections) > 2 * len(sections)
    if opening > MAX_INTRODUCTION_WORDS or is_interview:
        return sourced >= 0.75 and len(sections) >= 3 and shared.shows_unrelated
    numbered = [section for section in sections if section.is_numbered]
    head_words = median(section.head.words for section in sections)
    has_headlines = head_words >= 4
    # Numbers, long headlines, and sources all through a mail that comes straight to them, show a list of news.
    is_listed = head_words >= 6 or len(numbered) >= 3 or (sourced == 1 and len(sections) >= 5 and opening <= 60)
    are_news = sourced >= 0.6 or (has_headlines and (sourced >= 0.3 or len(numbered) >= 3))
    return are_news and shared.cosine <= (MAX_OF_ONE_FIELD if is_listed else MAX_OF_STORIES)
