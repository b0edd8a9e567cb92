"""A running site with two users, and a visitor who uses it as a browser without JavaScript would."""

import mailbox
from dataclasses import dataclass
from email import message_from_binary_file, policy
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, HTTPRedirectHandler, HTTPSHandler, ProxyHandler, Request, build_opener

from selectolax.lexbor import LexborHTMLParser

from alertd import Item
from alertd.app.sign_in import sign_in_link
from alertd.delivery.links import Links

CONFIG = """\
# The operator's own words.
[server]
listen = "127.0.0.1:{port}"
{server}

[sources.wire]

[sources.bobs-letters]
users = ["bob"]

[users.ana]
email = "ana@example.org"

[users.ana.topics.gold]
query = "gold -medal"  # not sport

[users.bob]
email = "bob@example.org"

[users.bob.topics.zeppelins]
query = "zeppelin OR gold"
"""
NEWS = {
    "price": ("Gold price climbs", "Bullion traders bought as the price of an ounce rose in London."),
    "mine": ("Gold mine expands", "The miner expects more ounces of bullion from a deeper shaft."),
    "album": ("Singer's album goes gold", "The band will tour after the album topped the music charts."),
    "record": ("Gold record for young band", "Fans of the singer streamed the album, and a music tour follows."),
    "medal": ("Gold medal for rowers", "The pool won the final by a length."),
    "silver": ("Silver slips", "Industrial demand for the metal was weak."),
}
PRIVATE = Item(url="https://letters.example/1", title="Gold for the quokka deal", text="A confidential quokka offer.")


@dataclass
class Page:
    visitor: "Visitor"
    url: str
    status: int
    headers: object
    html: str

    def select(self, selector):
        return LexborHTMLParser(self.html).css(selector)

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.select(selector)]

    @property
    def text(self):
        return self.texts("body")[0]

    def follow(self, label):
        link = next(node for node in self.select("a") if node.text().strip().startswith(label))
        return self.visitor.get(urljoin(self.url, link.attributes["href"]))

    def press(self, label, **typed):
        """Submits the form of the button with this label or value. A field typed as None is left out."""
        button = next(b for b in self.select("button") if label in (b.text().strip(), b.attributes.get("value")))
        form = button
        while form.tag != "form":
            form = form.parent
        fields = [pair for pair in _fields(form) if pair[0] not in typed]
        fields += [pair for pair in typed.items() if pair[1] is not None]
        if "name" in button.attributes:
            fields.append((button.attributes["name"], button.attributes["value"]))
        return self.visitor.post(urljoin(self.url, form.attributes["action"]), fields)


def _fields(form):
    for node in form.css("input[name], textarea, select"):
        name, attributes = node.attributes["name"], node.attributes
        if node.tag == "select":
            option = node.css_first("[selected]") or node.css_first("option")
            yield name, option.attributes.get("value", option.text()) or ""
        elif node.tag == "textarea":
            yield name, node.text()
        elif attributes.get("type") != "checkbox" or "checked" in attributes:
            yield name, attributes.get("value") or ""


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_):
        return None


class Visitor:
    def __init__(self, base, tls=None):
        self.base, self.cookies = base, CookieJar()
        self._handlers = [HTTPSHandler(context=tls)] if tls else []

    def get(self, url, **options):
        return self._send(url, None, **options)

    def post(self, url, fields=(), **options):
        return self._send(url, fields if isinstance(fields, bytes) else urlencode(fields, True).encode(), **options)

    @property
    def form_token(self):
        return self.get("/settings").select("[name=form_token]")[0].attributes["value"]

    def _send(self, url, body, headers=None, redirects=True):
        handlers = [ProxyHandler({}), HTTPCookieProcessor(self.cookies), *([] if redirects else [_NoRedirects()])]
        try:
            response = build_opener(*handlers, *self._handlers).open(
                Request(urljoin(self.base, url), body, headers or {})
            )
        except HTTPError as error:
            response = error
        with response:
            return Page(self, response.url, response.status, response.headers, response.read().decode())


class Site:
    def __init__(self, app, server, port):
        self.app, self.server, self.base = app, server, f"http://127.0.0.1:{port}"
        self.config = app.roster.config.path
        self.gold, self.zeppelins = app.roster.topic("ana", "gold"), app.roster.topic("bob", "zeppelins")
        app.ingest([Item(f"https://news.example/{name}", *words) for name, words in NEWS.items()], "wire")
        app.ingest([PRIVATE], "bobs-letters")
        self.ids = {name: number for number, name in enumerate([*NEWS, "private"], 1)}

    @property
    def links(self):
        return Links.of(self.app)

    def visitor(self, user=None):
        visitor = Visitor(self.base)
        if user:
            visitor.get(self.sign_in_link(user)).press("Sign in")
        return visitor

    def sign_in_link(self, user):
        return sign_in_link(self.app, self.app.roster.user(user))

    def add(self, name, title, text="", source="wire", **fields):
        self.app.ingest([Item(**{"url": f"https://news.example/{name}", **fields}, title=title, text=text)], source)
        self.ids[name] = len(self.ids) + 1

    def add_background(self):
        """Other news, without which a model cannot tell what is special about a topic's."""
        news = {f"other{n}": (f"Council {n} meets", f"Rain is forecast for district d{n}.") for n in range(60)}
        self.app.ingest([Item(f"https://news.example/{name}", *words) for name, words in news.items()], "wire")
        self.ids |= {name: number for number, name in enumerate(news, len(self.ids) + 1)}

    def train(self):
        """Ana likes the metal and dislikes the music, six times each."""
        self.add_background()
        for name in ("price", "mine", "album", "record"):
            self.app.vote("ana", "gold", self.ids[name], name in ("price", "mine"))
        for number in range(4):
            self.add(f"yes{number}", f"Gold bullion {number}", "Traders bought ounces of bullion.")
            self.add(f"no{number}", f"Gold album {number}", "The band's singer starts a music tour.")
            self.app.vote("ana", "gold", self.ids[f"yes{number}"], True)
            self.app.vote("ana", "gold", self.ids[f"no{number}"], False)

    def votes(self, topic=None):
        names = {number: name for name, number in self.ids.items()}
        rows = self.app.db.rows("SELECT item_id, relevant FROM votes WHERE topic_id = ?", [(topic or self.gold).id])
        return {names[item_id]: bool(relevant) for item_id, relevant in rows}

    def rewrite(self, old, new):
        text = self.config.read_text()
        assert old in text
        self.config.write_text(text.replace(old, new))
        assert self.app.reload(), self.app.config_error

    def mails(self):
        self.app.sender.send_due()
        folder = self.app.directory / "mail"
        return list(mailbox.Maildir(folder, lambda file: message_from_binary_file(file, policy=policy.default)))

    def digest_id(self, user):
        sql = "SELECT max(id) FROM digests WHERE user_id = ?"
        return self.app.db.value(sql, [self.app.roster.user(user).id])
