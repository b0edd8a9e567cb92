import pytest
import urllib3

from alertd import Item
from alertd.sources.http import guard
from tests.cli.test_teach_command import BIBTEX, HTML, PAGE
from tests.support.feed_server import FeedServer


@pytest.fixture
def form(site, ana):
    return ana.get(f"/topics/{site.gold.id}").follow("Teach by example")


def taught(site):
    return [(one.name, one.relevant) for one in site.app.examples("ana", "gold")]


def test_pasted_text_is_taught_listed_as_text_and_removed(site, form):
    page = form.press("Less like this", text="<b>Album</b> goes gold\r\nThe band tours.\r\n---\r\nA singer's medal")
    assert "Added 2 examples" in page.text and page.texts(".title") == ["A singer's medal", "<b>Album</b> goes gold"]
    page = page.press("Remove")
    assert taught(site) == [("<b>Album</b> goes gold", False)]
    assert "learns from 1 example" in page.follow("Back to the topic").text


def test_an_uploaded_bibliography_is_taught_and_can_be_removed_at_once(site, ana, form):
    fields = {"form_token": ana.form_token, "files": ("papers.bib", BIBTEX.encode())}
    body, content_type = urllib3.encode_multipart_formdata(fields)
    page = ana.post(form.url, body, headers={"Content-Type": content_type})
    assert [relevant for _, relevant in taught(site)] == [True, True]
    assert "No examples yet" in page.press("all").text


def test_a_pasted_address_must_be_public_at_every_hop(site, form, server, monkeypatch):
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.2")
    private = server.serve("/a", PAGE.encode(), headers=HTML)
    with FeedServer("127.0.0.2") as public:
        onward = public.serve("/onward", status=302, headers={"Location": private})
        page = form.press(
            "More like this", text=f"{private}\n{onward}\n{public.serve('/a', PAGE.encode(), headers=HTML)}"
        )
    assert "Added 1 example, and left out 2" in page.text and page.text.count("refused") == 2
    assert taught(site) == [("Grants double", True)] and not server.requests


def test_too_many_addresses_are_refused_before_any_is_fetched(site, form, server):
    typed = "\n".join(server.url(f"/{number}") for number in range(26))
    page = form.press("More like this", text=typed)
    assert page.status == 400 and "25 addresses at a time" in page.text and server.url("/25") in page.text


def test_another_readers_examples_and_private_items_are_out_of_reach(site, ana, form, server):
    site.add("letter", "The quokka offer", source="bobs-letters", url=server.url("/letter"))
    site.app.teach("bob", "zeppelins", [Item(title="Quokka plans")])
    assert "quokka" not in form.press("More like this", text=server.url("/letter")).html.lower()
    [example] = site.app.examples("bob", "zeppelins")
    ana.post(f"{form.url}/remove", {"form_token": ana.form_token, "example": example.id})
    assert site.app.examples("bob", "zeppelins") == [example] and taught(site) == []
