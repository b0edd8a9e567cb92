"""Makes links fit for readers: absolute, unwrapped and without tracking."""

import re
from functools import lru_cache
from itertools import takewhile
from urllib.parse import SplitResult, unquote, urljoin, urlsplit, urlunsplit

MAX_LINK = 8192
_MAX_WRAPPINGS = 5
# Redirectors that carry their target in the query: the host and path, and the parameters that may hold it.
_WRAPPERS = [
    (re.compile(place), names)
    for place, names in (
        (r"(?:[\w-]+\.)*google(?:\.com?)?(?:\.[a-z]{2,3})?/(?:url|scholar_url|news/url)", ("url", "q")),
        (r"(?:www\.)?bing\.com/news/apiclick\.aspx", ("url",)),
        (r"(?:[\w-]+\.)*safelinks\.protection\.outlook\.com/?", ("url",)),
        (r"lm?\.facebook\.com/l\.php", ("u",)),
        (r"out\.reddit\.com/.*", ("url",)),
        (r"(?:www\.)?youtube\.com/redirect", ("q",)),
        (r"(?:www\.)?linkedin\.com/redir/redirect/?", ("url",)),
        (r"duckduckgo\.com/l/?", ("uddg",)),
    )
]
_TRACKER = re.compile(
    r"(?:amp;)?(?:utm_[^=]*|fbclid|gclid|dclid|msclkid|yclid|igshid|mc_[ce]id|_hsenc|_hsmi|mkt_tok)(?:=|$)", re.I
)
_PLAIN = re.compile(r"https?://[\w.-]+(?:/[\w./%~-]*)?", re.ASCII)  # most links, and nothing to clean
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_TOKEN = re.compile(r"(?<![a-z\d])(?:(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12}|[a-z\d]{20})", re.I)
# A name such as "pressreleases2026" or "Pressemitteilungsarchiv" can be spoken, as a random token cannot.
_SPOKEN = re.compile(r"(?![A-Za-z]*[^aeiouyAEIOUY\W\d]{6})(?:[A-Z]?[a-z]{2,}+)++(?:(?:19|20)\d\d)?")
# A server that gets no cookie puts a new session into each link, which would make the item new at every poll.
_SESSION = re.compile(
    r";jsessionid=[^?#;/]*|(?<=[?&])(?:phpsessid|jsessionid|cfid|cftoken|sid(?==[\da-f]{32}))=[^&#]*&?", re.I
)
_SECRET_NAME = re.compile("token|key$|secret|auth(?!or)|pass|signature", re.I)


def clean_link(url: str, feed_url: str = "", on_page: bool = False) -> str:
    """Returns the link without any secret of its feed's address, or nothing if it leads to no http(s) page."""
    url = _UNSAFE.sub("", url).strip()
    if not url or len(url) > MAX_LINK:
        return ""
    if _PLAIN.fullmatch(url):
        return url
    try:
        base, secrets = _apart_from_secrets(feed_url, on_page)
        if base and not url.startswith(("http://", "https://")):
            url = urljoin(base, f"//{url}" if url.startswith("www.") else url)
        parts = urlsplit(url)
        for _ in range(_MAX_WRAPPINGS):
            if not (target := _wrapped(parts)):
                break
            url, parts = target, urlsplit(target)
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return ""
    return _untracked(parts.scheme + url[len(parts.scheme) :], secrets).replace(" ", "%20")


def page_link(href: str, page_url: str) -> str:
    """Cleans a link on a page, where `?id=2` and `#part` lead to that very page rather than to its folder."""
    href, sessions = _SESSION.subn("", href.strip())
    href, page = href.rstrip("?&") if sessions else href, urlsplit(page_url)
    name = page.path.rpartition("/")[2]
    if href.startswith(("?", "#")) and not _is_token(name, on_page=True):
        query = f"?{page.query}" if page.query and href[0] == "#" and not _TOKEN.search(page.query) else ""
        href = "" if href == "#" else f"./{name}{query}{href}"
    return clean_link(href, page_url, on_page=True)


def _is_token(name: str, on_page: bool) -> bool:
    """Gives a page's long words the benefit of the doubt, since its links are mostly relative and a feed's are not."""
    return any(_TOKEN.search(part) and not (on_page and _SPOKEN.fullmatch(part)) for part in re.split(r"[-_.]", name))


@lru_cache(maxsize=16)
def _apart_from_secrets(feed_url: str, on_page: bool) -> tuple[str, frozenset[str]]:
    """Returns the feed's folder up to any name that looks like a token, and its parameters that name secrets."""
    parts = urlsplit(feed_url)
    folders = takewhile(lambda name: not _is_token(name, on_page), parts.path.split("/")[:-1])
    base = urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], "".join(f"{name}/" for name in folders), "", ""))
    pairs = (unquote(pair).partition("=") for pair in parts.query.split("&"))
    return base, frozenset(f"{name}={value}" for name, _, value in pairs if value and _SECRET_NAME.search(name))


def _wrapped(parts: SplitResult) -> str:
    if not parts.query:
        return ""
    place = f"{parts.hostname}{parts.path}"
    names = next((names for wrapper, names in _WRAPPERS if wrapper.fullmatch(place)), ())
    values = dict(pair.removeprefix("amp;").partition("=")[::2] for pair in parts.query.split("&"))
    targets = (_UNSAFE.sub("", unquote(values.get(name, ""))) for name in names)
    return next((target for target in targets if target.lower().startswith(("http://", "https://"))), "")


def _untracked(url: str, secrets: frozenset[str]) -> str:
    rest, _, fragment = url.partition("#")
    page, _, query = rest.partition("?")
    kept_query, kept_fragment = (
        "&".join(pair for pair in part.split("&") if not (_TRACKER.match(pair) or unquote(pair) in secrets))
        for part in (query, fragment)
    )
    if (kept_query, kept_fragment) == (query, fragment):
        return url
    return page + (kept_query and f"?{kept_query}") + (kept_fragment and f"#{kept_fragment}")
