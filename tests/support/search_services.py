"""Loopback stand-ins for the shipped search services, each answering in the shape of the real one's replies."""

import json
import socket
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email import message_from_bytes
from email.policy import default
from urllib.parse import parse_qsl, quote, urlsplit
from xml.sax.saxutils import escape

import pytest

from alertd.config import model, services
from alertd.polling.kinds import source_warnings
from alertd.store import items
from tests.support.feed_server import entry, rss

NAMES = list(services.shipped_tables())


@dataclass
class Result:
    number: int
    title: str
    text: str = ""
    site: str = "gazette.example"
    date: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1))

    @property
    def url(self):
        return f"https://{self.site}/story/{self.number}"

    @property
    def iso(self):
        return f"{self.date:%Y-%m-%dT%H:%M:%S}"


def google_news(results, _):
    def item(one):
        link, outlet = f"https://news.google.com/rss/articles/CBMiAU{one.number}x?oc=5", one.site.split(".")[0].title()
        text = f'<a href="{link}">{escape(one.title)}</a>&nbsp;&nbsp;<font color="#6f6f6f">{outlet}</font>'
        source = f'<source url="https://www.{one.site}">{outlet}</source>'
        return entry(f"{one.title} - {outlet}", text, link, f"CBMiAU{one.number}x", one.date, source)

    return rss(*map(item, results[:100]), head="<link>https://news.google.com/search</link><language>en-US</language>")


def bing_news(results, _):
    wrapper = "http://www.bing.com/news/apiclick.aspx?ref=FexRss&aid=&tid=1&c=1&url="
    source = '<News:Source xmlns:News="https://www.bing.com/news">Gazette</News:Source>'
    return rss(*(entry(r.title, r.text, wrapper + quote(r.url, safe=""), None, r.date, source) for r in results[:10]))


def gdelt(results, asked):
    articles = [
        {"url": r.url, "title": f"{r.title} ", "seendate": f"{r.date:%Y%m%dT%H%M%SZ}", "language": "English"}
        for r in results[: int(asked["maxrecords"])]
    ]
    return {"articles": articles} if articles else {}


def hacker_news(results, asked):
    size = int(asked["hitsPerPage"])
    hits = [
        {"objectID": str(r.number), "title": r.title, "author": "pg", "created_at": f"{r.iso}Z"}
        | ({"story_text": f"<p>{r.text}"} if r.text else {"url": r.url})
        for r in results[int(asked["page"]) * size :][:size]
    ]
    return {"hits": hits, "nbHits": len(results), "page": int(asked["page"]), "hitsPerPage": size}


def arxiv_feed(entries, total):
    spaces = 'xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/" xmlns="http://www.w3.org/2005/Atom"'
    head = f"<title>arXiv Query</title><opensearch:totalResults>{total}</opensearch:totalResults>"
    return f"<?xml version='1.0' encoding='UTF-8'?><feed {spaces}>{head}{''.join(entries)}</feed>"


def arxiv(results, asked):
    entries = (
        f"""<entry><id>http://arxiv.org/abs/2701.{r.number:05}v1</id><title>{escape(r.title)}</title>
        <link href="https://arxiv.org/abs/2701.{r.number:05}v1" rel="alternate" type="text/html"/>
        <summary>{escape(r.text)}</summary><published>{r.iso}Z</published><author><name>A. Author</name></author>
        </entry>"""
        for r in results[int(asked["start"]) :][: int(asked["max_results"])]
    )
    return arxiv_feed(entries, len(results))


def europe_pmc(results, asked):
    start, size = int(asked["cursorMark"].strip("*AoI+=") or 0), int(asked["pageSize"])
    found = [
        {"id": str(r.number), "source": "MED", "title": r.title, "abstractText": r.text, "authorString": "Author A."}
        | {"firstPublicationDate": f"{r.date:%Y-%m-%d}"}
        for r in results[start:][:size]
    ]
    return {"hitCount": len(results), "nextCursorMark": f"AoI+{start + size}==", "resultList": {"result": found}}


def openalex(results, asked):
    def inverted(words):
        return {word: [at for at, other in enumerate(words) if other == word] for word in sorted(words)} or None

    size = int(asked["per_page"])
    works = [
        {"id": f"https://openalex.org/W{r.number}", "doi": None, "title": r.title, "language": "en"}
        | {"publication_date": f"{r.date:%Y-%m-%d}", "primary_location": {"landing_page_url": r.url}}
        | {"abstract_inverted_index": inverted(r.text.split())}
        for r in results[(int(asked["page"]) - 1) * size :][:size]
    ]
    return {"meta": {"count": len(results), "page": int(asked["page"])}, "results": works}


def nvd(results, asked):
    flaws = [
        {"id": f"CVE-2027-{r.number:04}", "published": f"{r.iso}.000", "metrics": {}}
        | {"descriptions": [{"lang": "es", "value": "Otra."}, {"lang": "en", "value": f"{r.title} {r.text}"}]}
        for r in results[::-1][int(asked["startIndex"]) :][:100]
    ]
    return {"totalResults": len(results), "vulnerabilities": [{"cve": flaw} for flaw in flaws]}


def github(results, asked):
    size = int(asked["per_page"])
    issues = [
        {"html_url": f"https://github.com/a/b/issues/{r.number}", "title": r.title, "body": r.text or None}
        | {"created_at": f"{r.iso}Z", "user": {"login": "octocat"}, "labels": []}
        for r in results[(int(asked["page"]) - 1) * size :][:size]
    ]
    return {"total_count": len(results), "incomplete_results": False, "items": issues}


def searxng(results, asked):
    page = results[(int(asked["pageno"]) - 1) * 100 :][:100]
    found = [{"url": r.url, "title": r.title, "content": r.text, "publishedDate": None} for r in page]
    return {"query": asked["q"], "results": found, "unresponsive_engines": []}


class StandIn:
    """Answers every query with `results`, newest first, or with whatever `reply` gives for the parameters."""

    def __init__(self, server, name):
        self.name, self.results, self.reply, self._server = name, [], None, server
        self.url = server.route(f"/{name}", self._answer)

    @property
    def asked(self):
        return [dict(parse_qsl(urlsplit(one.path).query)) for one in self.requests]

    @property
    def requests(self):
        return self._server.asked(f"/{self.name}")

    def table(self, more=""):
        return f'[services.{self.name}]\nurl = "{self.url}"\n{more}\n'

    def usual(self, asked):
        return globals()[self.name.replace("-", "_")](self.results, asked)

    def _answer(self, exchange):
        body = (self.reply or self.usual)(dict(parse_qsl(urlsplit(exchange.path).query)))
        body, *rest = body if isinstance(body, tuple) else (body,)
        exchange.answer(json.dumps(body) if isinstance(body, dict) else body, *rest)


@pytest.fixture(scope="session", autouse=True)
def no_live_service():
    """Points the shipped services at a socket that never listens, and takes their pace away."""
    tables = services.shipped_tables()
    with pytest.MonkeyPatch.context() as patch, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for table in tables.values():
            patch.delitem(table, "pace")
            if "url" in table:
                patch.setitem(table, "url", f"http://127.0.0.1:{deaf.getsockname()[1]}/")
        model._shipped_service.cache_clear()
        yield


@pytest.fixture
def stand_in(server):
    return lambda name: StandIn(server, name)


class Desk:
    """alertd with the users ana and bo, on a config that a test changes as it goes."""

    def __init__(self, open_app, write_config):
        self._open_app, self._write_config, self.app = open_app, write_config, None

    def configure(self, top, **topics):
        """Takes each topic as USER_NAME=its keys."""
        lines = [top, *(f'[users.{user}]\nemail = "{user}@example.org"\ndigest = "instant"' for user in ("ana", "bo"))]
        for path, keys in topics.items():
            lines += [f"[users.{path.replace('_', '.topics.')}]", *(f"{k} = {json.dumps(v)}" for k, v in keys.items())]
        if self.app:
            self._write_config("\n".join(lines))
            self.app.reload()
            assert not self.app.config_error
        self.app = self.app or self._open_app("\n".join(lines))
        return self

    def watch(self, query, service, more="", **keys):
        return self.configure(service.table(more), ana_t={"query": query, "search": [service.name], **keys})

    def poll(self):
        """Returns the errors."""
        return [one.error for one in self.app.poller.poll(list(self.app.roster.sources.values())) if one.error]

    def alerts(self, user="ana", topic="t"):
        sql = "SELECT title FROM decisions JOIN items ON id = item_id WHERE topic_id = ? AND verdict = 'alert'"
        return sorted(title for (title,) in self.app.db.rows(sql, [self.app.roster.topic(user, topic).id]))

    def mails(self):
        """Sends what is due, and returns the text of each mail."""
        folder = self.app.directory / "mail" / "new"
        before = set(folder.glob("*"))
        self.app.sender.send_due()
        mails = (message_from_bytes(path.read_bytes(), policy=default) for path in set(folder.glob("*")) - before)
        return [mail.get_body(["plain"]).get_content() for mail in mails]

    @property
    def stored(self):
        return list(items.every(self.app.db))

    @property
    def warnings(self):
        found = source_warnings(self.app, list(self.app.roster.sources.values()))
        return [warning for own in found.values() for warning in own]


@pytest.fixture
def desk(open_app, write_config):
    return Desk(open_app, write_config)
