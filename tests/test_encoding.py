"""Bytes become text in one place, and go back as they came."""

import codecs
import json
from email.message import EmailMessage

import pytest

from dreamwell.documents.markup import html_text, mail_text
from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.transcript import ReadPosition, read_transcript

FRENCH = "Déploie le café sur le serveur, s’il te plaît."
CHINESE = "部署前先运行测试，再修改用户配置。"


@pytest.mark.parametrize("text", ["- ✅ ok\n", "a→b", "£20", "```\n", "# coding: cp1252\ncafé\n", ""])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_valid_utf8_is_never_guessed_at(text, encoding):
    assert decode(text.encode(encoding)).text == text


@pytest.mark.parametrize(
    ("text", "encoding", "mark"),
    [
        (CHINESE, "utf-8", codecs.BOM_UTF8),
        (CHINESE, "utf-16-le", codecs.BOM_UTF16_LE),
        (CHINESE, "utf-16-be", codecs.BOM_UTF16_BE),
        ("Run the tests first.", "utf-16-le", b""),
        (CHINESE, "gbk", b""),
        (FRENCH, "cp1252", b""),
    ],
)
def test_text_is_written_back_as_it_was_saved(text, encoding, mark):
    decoded = decode(mark + text.encode(encoding))
    assert decoded.text == text
    assert decoded.encode(f"{text}\r\nMore.") == mark + f"{text}\r\nMore.".encode(encoding)


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0", codecs.BOM_UTF8 + FRENCH.encode("cp1252"), b"\xff\xfea\0b"]
)
def test_what_is_not_text_is_refused(data):
    with pytest.raises(BadInput, match="not text"):
        decode(data)


@pytest.mark.parametrize(
    ("text", "label", "encoding"),
    [
        ("Zażółć gęślą jaźń", "iso-8859-2", "iso-8859-2"),
        ("契約書を送ります", "iso-2022-jp", "iso-2022-jp"),
        (f"{CHINESE}請確認", "gb2312", "gbk"),
        (FRENCH, "no-such-charset", "cp1252"),
    ],
)
def test_mail_is_read_by_its_label_or_in_spite_of_it(text, label, encoding):
    header = EmailMessage()
    header["Content-Type"] = f"text/plain; charset={label}"
    assert mail_text(bytes(header) + text.encode(encoding)).strip() == text


def test_a_page_that_was_saved_again_as_utf8_keeps_its_letters():
    assert html_text(f"<meta charset=iso-8859-1><p>{FRENCH}".encode()).strip() == FRENCH


def texts_in(data, place):
    readings = read_transcript(TranscriptFile("chat", data), place, ())
    return [event.text for reading in readings for event in reading.take()]


def line(text):
    return json.dumps({"role": "user", "content": text}, ensure_ascii=False) + "\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(FRENCH, "cp1252"), (CHINESE, "gbk"), (CHINESE, "utf-16-le"), (FRENCH, "utf-16-be")],
)
def test_a_transcript_shows_its_encoding_late(text, encoding):
    texts = [*["Plain words."] * 300, text]
    assert texts_in("".join(map(line, texts)).encode(encoding), ReadPosition()) == texts


def test_a_transcript_that_ends_in_half_a_character_is_utf8_and_is_resumed():
    with_nan = line(FRENCH).replace("}", ', "score": NaN}')
    whole = (with_nan + line(CHINESE)).encode()
    place = ReadPosition()
    assert texts_in(whole[:-5], place) == [FRENCH]
    assert place.offset == len(with_nan.encode())
    assert texts_in(whole, place) == [CHINESE]


def test_a_line_torn_inside_a_character_costs_no_other_line():
    torn = line(CHINESE).encode()[:30] + b"\n"
    with_nan = line(CHINESE).replace("}", ', "score": NaN}')
    place = ReadPosition()
    assert texts_in(line(FRENCH).encode() + torn + with_nan.encode(), place) == [FRENCH, CHINESE]
    assert [reason[:7] for reason in place.reasons()] == ["line 2:"]


def test_a_marked_file_is_read_however_odd_its_text():
    text = 'Start étest# §- `\r\n/§¶“\n\n/ é\\ 🦊§¶\r\n\\ é- "\ntest…\t\\u00a7\\u00b6\\u00a7\\u00b6 end'
    assert decode(text.encode("utf-16")).text == text
