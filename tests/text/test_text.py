import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alertd import Item, Matcher
from alertd.text import chunk_table
from alertd.text.folding import fold
from alertd.text.html import parse_html, visible_text
from alertd.text.languages import LANGUAGES
from alertd.text.tokens import Lexicon, stem_hash, tokenize
from alertd.text.words import stems, word_places, words, written_spans, written_words

AWKWARD = "aZs tnİÉ09.,..+#&$@'’-_!\n\x1c\u00a0\u200b\u0301猫、。ｶﾞน้ำ한яʼ＋＆ﷺ\ud83d"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one\ntwo</p><p>three<br>four</p>", "one two\nthree\nfour"),
        ("<b>un</b>broken<table><tr><td>a<td>b<tr><td>c</table>", "unbroken\na b\nc"),
        ("<title>t</title><style>p{}</style>a<script>b</script><!-- c --><template>d</template>", "a"),
        ("<p hidden>a</p><p style='color:red; DISPLAY : none !important'>b<b>c</b></p>d", "d"),
        ("<div style='font-size:0;opacity:0.9'><p style='font-size:12px'>seen</p></div>", "seen"),
        ("<pre>a\n  b</pre>Vec&lt;T&gt;&nbsp;1 < 2", "a\nb\nVec<T> 1 < 2"),
        ("<ruby>東<rt>とう</rt>京<rt>きょう</rt></ruby>", "東京"),
        ("<span>" * 5000 + "deep", "deep"),
        ("", ""),
    ],
    ids=lambda value: value[:20],
)
def test_only_visible_text_is_kept(html, text):
    assert visible_text(html) == text


def test_markup_neither_hides_nor_causes_a_match():
    text = visible_text('<p class="center">The interest <a href="https://center.example">rate</a> of AT&amp;T</p>')
    matcher = Matcher(['"interest rate"', "AT&T", "center", "Vec<T>"])
    assert matcher.match([Item(title="Growing a Vec<T>", text=text)]) == [[0, 1, 3]]


def test_tokens_hold_each_title_and_text_in_turn():
    batch = tokenize([Item(title="Café mergers", text="AT&T's"), Item(), Item(text="oil")], "en")
    assert batch.bounds.tolist() == [0, 2, 3, 3, 3, 3, 4]
    assert [batch.lexicon.words[n] for n in batch.word_ids] == ["cafe", "mergers", "at&t", "oil"]
    assert batch.lexicon.stem_hashes[batch.word_ids[1]] == stem_hash("merger")


@settings(max_examples=1000)
@given(st.text(st.sampled_from(AWKWARD), max_size=14) | st.text(), st.sampled_from(sorted(LANGUAGES)))
def test_every_way_to_cut_a_text_gives_the_same_words(text, language):
    batch = tokenize([Item(text=text)], language)
    assert [batch.lexicon.spellings[n] for n in batch.word_ids] == written_words(text)
    assert [batch.lexicon.words[n] for n in batch.word_ids] == words(text, language)
    assert [batch.lexicon.stems[n] for n in batch.word_ids] == stems(text, language)
    spans = [(start, end, fold(word.written, language)) for start, end, word in written_spans(text)]
    assert [word for _, _, word in spans] == words(text, language)
    assert list(word_places(text)) == [(start, end) for start, end, _ in spans]
    assert all(word and 0 <= start < end <= len(text) for start, end, word in spans)


def test_html_nested_past_the_limit_on_tags_keeps_its_words_and_hides_its_scripts():
    html = '<div title="<">' * 100_000 + "mer<b>ger</b><script>run()</script><p>talks"
    assert visible_text(html) == "merger\ntalks"


def test_formatting_that_is_never_closed_is_not_copied_into_every_paragraph():
    html = "".join(f"<p><font size={n}>word" for n in range(1000))
    assert len(parse_html(html).css("*")) < 3000
    assert visible_text(html).split("\n") == ["word"] * 1000


def test_a_large_batch_gets_the_same_words_as_its_texts_one_by_one(monkeypatch):
    monkeypatch.setattr(chunk_table, "_SLOT_BITS", 6)  # Many chunks then share a slot.
    rng, lexicon = random.Random(1), Lexicon("en")
    pieces = [*AWKWARD, " ", " ", "oil", "Oil", "U.S.", "12345678", "sixteenletterslong", "слово"]
    texts = ["".join(rng.choices(pieces, k=rng.choice([0, 1, 5, 60]))) for _ in range(4000)]
    ids, bounds = lexicon.encode(texts)
    assert sum(map(len, texts)) > 100_000
    found = [[lexicon.spellings[n] for n in ids[start:end]] for start, end in pairwise(bounds)]
    assert found == list(map(written_words, texts))
