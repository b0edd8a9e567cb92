import pytest

from alertd.sources.mail.message import read_mail
from tests.support.dovecot import letter

RULE = "-" * 78
HEADER = f"{RULE}\nSend complaints to the help desk.\n{RULE}\n Submissions to:\nArtificial Intelligence\n{RULE}\n"


def paper(number, title, abstract="", authors="A. Author", notice="Date: Mon, 4 Jan 2027 10:35:41 GMT   (9kb,D)"):
    text = f"\\\\\n  {abstract}\n" if abstract else ""
    return (
        f"\\\\\narXiv:2701.{number:05}\n{notice}\n\nTitle: {title}\nAuthors: {authors}\nCategories: cs.AI cs.LG\n"
        f"Comments: Code at https://code.example/{number}\n{text}"
        f"\\\\ ( https://arxiv.org/abs/2701.{number:05} ,  9kb)\n{RULE}\n"
    )


def mailing(*papers, sender="no-reply@arXiv.org", note=""):
    return read_mail(letter("cs daily", note + HEADER + "".join(papers) + "%%%---%%%---\n", From=sender))


def test_each_paper_has_its_own_link_whatever_links_its_abstract_holds():
    first, second = mailing(
        paper(1, "A title that is long enough\n  to be wrapped", "See\nhttps://video.example/1\n  Title: two."),
        paper(2, "Short", "It builds on https://arxiv.org/abs/2701.00001"),
    )
    assert [(item.title, item.url) for item in (first, second)] == [
        ("A title that is long enough to be wrapped", "https://arxiv.org/abs/2701.00001"),
        ("Short", "https://arxiv.org/abs/2701.00002"),
    ]
    assert first.text.startswith("See https://video.example/1\nTitle: two.\nA. Author\ncs.AI cs.LG\nCode at")
    assert (first.author, first.tags) == ("A. Author", ("cs daily", "cs.AI", "cs.LG"))


def test_a_revised_paper_is_the_same_item():
    revised = paper(1, "A better title", notice="replaced with revised version Tue, 5 Jan 2027 10:00:00 GMT   (9kb)")
    assert mailing(revised)[0].guid == mailing(paper(1, "A title", "An abstract."))[0].guid


def test_a_note_above_a_forwarded_mailing_is_kept():
    *papers, rest = mailing(paper(1, "One", "Text."), sender="ben@example.org", note="The second is for you.\n")
    assert [item.title for item in papers] == ["One"]
    assert "The second is for you." in rest.text


@pytest.mark.parametrize(
    ("tex", "text"),
    [
        (r"Schr\"odinger, Schr{\"o}dinger and Schr\"{o}dinger", "Schrödinger, Schrödinger and Schrödinger"),
        (r"Erd\H{o}s-R\'enyi", "Erdős-Rényi"),
        (r"Mart\'{\i}n, Mart\'\i n, Fran\c cois, \v{S}koda, Pe\~na", "Martín, Martín, François, Škoda, Peña"),
        (r"{\L}ukasz, S{\o}ren, Gau\ss{} and \AA{}ngstr\"om", "Łukasz, Søren, Gauß and Ångström"),
        (
            r"36\% of R\&D, 5% of $\beta \leq \omega_{i}$, \cite{x}",
            r"36% of R&D, 5% of $\beta \leq \omega_{i}$, \cite{x}",
        ),
    ],
)
def test_tex_accents_are_letters(tex, text):
    (item,) = mailing(paper(1, tex, tex, tex))
    assert (item.title, item.author, item.text.split("\n")[0]) == (text, text, text)
