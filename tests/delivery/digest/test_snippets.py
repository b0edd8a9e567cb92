import pytest
from selectolax.lexbor import LexborHTMLParser

FILLER = "Nothing here is of any interest to a mineralogist. " * 30


@pytest.mark.parametrize(
    ("query", "sentence", "marked"),
    [
        ("mine", "The mines closed.", ["mines"]),
        ('"interest rate"', "The Interest\nrate rose.", ["Interest rate"]),
        ("nano*", "It uses nanotubes.", ["nanotubes"]),
        ("zurich", "It was in Zürich.", ["Zürich"]),
        ("C++ OR rust", "Written in C++ and Rust.", ["C++", "Rust"]),
        ("黄金", "今天黄金上涨。", ["黄金"]),
    ],
)
def test_a_match_deep_in_a_long_text_is_the_snippet(office, query, sentence, marked):
    office.start(more=f"[users.bo.topics.deep]\nquery = '{query}'")
    office.arrive("Notes", text=f"{FILLER}{sentence} {FILLER}")
    [mail] = office.tick()
    snippet = LexborHTMLParser(mail.html).css_first(".text")
    assert [node.text() for node in snippet.css(".hit")] == marked
    assert snippet.text().startswith("… ") and snippet.text().endswith(" …") and len(snippet.text()) < 260


def test_terms_far_apart_are_all_in_the_reason(office):
    office.start()
    office.arrive("Notes", text=f"Bullion fell. {FILLER * 3} Gold rose.")
    assert "matched gold, bullion" in office.tick()[0].text
