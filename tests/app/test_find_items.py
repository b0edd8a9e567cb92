import pytest

from alertd import Item
from alertd.app.find_items import find_items

CONFIG = """
[sources.wire]
[sources.letters]
users = ["bob"]
[users.ana]
email = "ana@example.org"
[users.bob]
email = "bob@example.org"
"""
SAME = [
    ("https://a.example/zürich", "https://a.example/z%C3%BCrich"),
    ("https://a.example/z%c3%bcrich", "https://a.example/zürich"),
    ("https://a.example/zu%CC%88rich", "https://a.example/z%C3%BCrich"),
    ("https://a.example/новости", "https://a.example/%D0%BD%D0%BE%D0%B2%D0%BE%D1%81%D1%82%D0%B8"),
    ("https://straße.example/a", "https://xn--strae-oqa.example/a"),
    ("https://bücher.example/a", "https://xn--bcher-kva.example/a"),
    ("https://a.example/post/#more-123", "https://a.example/post/"),
    ("https://a.example/post/#more-123", "https://a.example/post#:~:text=gold"),
    ("https://a.example/post?ref=rss", "a.example/post"),
    ("https://a.example/news/c1?at_medium=RSS&at_campaign=rss", "https://www.a.example/news/c1"),
    ("https://a.example/gold-price-climbs?mod=markets", "https://a.example/gold-price-climbs?share=1"),
    ("https://a.example/item?id=5&from=rss", "https://a.example/item?utm_source=x&id=5"),
    ("https://News.Example/Post", "http://news.example:80/Post/"),
    ("https://news.example/Post", "HTTPS://NEWS.example/Post"),
    ("http://arxiv.org/abs/2401.01234v1", "https://arxiv.org/pdf/2401.01234"),
    ("https://arxiv.org/abs/2401.01234", "https://arxiv.org/pdf/2401.01234v2.pdf"),
    ("https://arxiv.org/abs/hep-th/9901001", "https://arxiv.org/pdf/hep-th/9901001v3"),
]
DIFFERENT = [
    ("https://a.example/item?id=5", "https://a.example/item?id=55"),
    ("https://a.example/item?id=5", "https://a.example/item"),
    ("https://a.example/", "https://a.example/?p=5"),
    ("https://a.example/all-the-news?page=1", "https://a.example/all-the-news?page=2"),
    ("https://a.example/changes#v1", "https://a.example/changes#v2"),
    ("https://a.example/aB", "https://a.example/ab"),
    ("https://arxiv.org/abs/2401.01234", "https://arxiv.org/pdf/2401.0123"),
    ("https://a.example/post", "https://[a.example/post"),
    ("https://a.example/post", "%"),
]


@pytest.fixture
def find(open_app):
    app = open_app(CONFIG)

    def run(stored, pasted, source="wire"):
        app.ingest([Item(url, f"Title {number}") for number, url in enumerate(stored)], source)
        return [one.item.title for one in find_items(app, app.roster.user("ana"), pasted)]

    return run


@pytest.mark.parametrize(("stored", "pasted"), SAME)
def test_an_address_is_found_as_a_browser_copies_it(find, stored, pasted):
    assert find([stored], pasted) == ["Title 0"]


@pytest.mark.parametrize(("stored", "pasted"), DIFFERENT)
def test_another_page_is_not_taken_for_it(find, stored, pasted):
    assert find([stored], pasted) == []


def test_the_exact_address_comes_before_similar_ones(find):
    assert find(["https://a.example/p?ref=a", "https://a.example/p?ref=b"], "https://a.example/p?ref=a") == ["Title 0"]


def test_a_hidden_item_is_not_found_loosely(find):
    assert find(["https://a.example/p?ref=rss"], "https://a.example/p", "letters") == []
