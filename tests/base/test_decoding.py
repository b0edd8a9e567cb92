import io

import pytest

from alertd.base.decoding import decode, decode_lines
from alertd.sources.mail.message import read_mail


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("Shift_JIS", "cp932", "髙橋さんの会社"),
        ("gb2312", "gbk", "朱镕基的讲话"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("iso-8859-1", "cp1252", "5 € for “café”"),
        ("", "cp1251", "Слияние двух компаний"),
        ("us-ascii", "utf-8", "Škoda café"),
        ("us-ascii", "cp1252", "café"),
    ],
)
def test_mail_is_read_as_its_sender_meant(label, codec, text):
    subject = "".join(f"={byte:02X}" for byte in text.encode(codec))
    head = f'Subject: =?{label or "unknown-8bit"}?q?{subject}?=\nContent-Type: text/plain; charset="{label}"\n\n'
    (item,) = read_mail(head.encode() + text.encode(codec))
    assert (item.title, item.text) == (text, text)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "£5", "naïve", "Nestlé\r\nØrsted\r\nŠkoda\r\n", "café"])
def test_a_file_reads_the_same_however_it_was_saved(codec, text):
    assert decode(text.encode(codec)) == text
    assert "".join(decode_lines(io.BufferedReader(io.BytesIO(text.encode(codec))), 100)) == text


@pytest.mark.parametrize("declaration", ['<?xml version="1.0" encoding="US-ASCII"?>', "<meta charset=us-ascii>"])
def test_utf_8_that_declares_itself_ascii_still_reads(declaration):
    assert decode(f"{declaration}<p>Škoda</p>".encode()).endswith("<p>Škoda</p>")


def test_a_japanese_subject_in_several_encoded_words_has_no_seams():
    word = "=?ISO-2022-JP?B?GyRCJUYlOSVIGyhC?="
    assert read_mail(f"Subject: {word}\n {word}\n\nx".encode())[0].title == "テストテスト"


def test_an_attachments_name_is_read_like_any_other_text():
    head = b"Content-Type: application/pdf\nContent-Disposition: attachment; filename*=shift_jis''%FB%FC%8B%B4.pdf"
    assert read_mail(head + b"\n\nx")[0].text == "Attachment: 髙橋.pdf"


def test_a_bad_byte_costs_one_character():
    assert decode("é".encode() + b"\xff" + "ü".encode(), "text/plain; charset=utf-8") == "é\ufffdü"


def test_an_encoding_that_cannot_be_read_keeps_its_ascii():
    assert "merger" in decode("merger 합병".encode("iso2022_kr"), "text/plain; charset=iso-2022-kr")
