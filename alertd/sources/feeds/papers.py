"""Knows the preprint servers, whose feeds announce each version of a paper as if it were a new one."""

import re

_VERSIONED = [
    (re.compile(rf"https?://(?:[\w-]+\.)?{pattern}(?:[/?#].*)?", re.I), paper)
    for pattern, paper in (
        (
            r"arxiv\.org/(?:abs|pdf|html)/(?P<id>\d{4}\.\d{4,5}|[a-z.-]+/\d{7})(?:v(?P<version>\d{1,3}))?(?:\.pdf)?",
            "https://arxiv.org/abs/",
        ),
        (
            r"(?:bio|med)rxiv\.org/(?:content/10\.\d+|cgi/content/\w+(?:/10\.\d+)?)/(?P<id>[\d.]+)v(?P<version>\d{1,3})",
            "https://biorxiv.org/",
        ),
        (r"researchsquare\.com/article/(?P<id>rs-\d+)/v(?P<version>\d{1,3})", "https://researchsquare.com/"),
        (r"preprints\.org/manuscript/(?P<id>[\d.]+)/v(?P<version>\d{1,3})", "https://preprints.org/"),
    )
]
_SERVERS = re.compile(r"[rR][xX]iv\.org/|researchsquare\.com/|preprints\.org/")
_ANNOUNCEMENT = re.compile(r"(?:arXiv:\S+\s+)?Announce Type:\s*[\w-]+\s*(?:Abstract:\s*)?")
_VERSION_IN_GUID = re.compile(r"\dv(\d{1,3})$")


def paper_at(link: str) -> str:
    """Returns one address for all versions of the paper that a link leads to, or nothing if it leads to none."""
    if not _SERVERS.search(link):
        return ""
    return next((paper + found["id"] for pattern, paper in _VERSIONED if (found := pattern.fullmatch(link))), "")


def version_of(link: str, guid: str) -> int:
    """Returns the version of a paper, which arXiv's feeds give in the GUID alone."""
    found = next(filter(None, (pattern.fullmatch(link) for pattern, _ in _VERSIONED)), None)
    in_guid = _VERSION_IN_GUID.search(guid)
    return int((found and found["version"]) or (in_guid[1] if in_guid else 0))


def without_announcement(text: str) -> str:
    """Drops the line with which arXiv opens each abstract."""
    found = _ANNOUNCEMENT.match(text)
    return text[found.end() :] if found else text
