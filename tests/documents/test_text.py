import os
import time
from email.message import EmailMessage
from importlib.util import find_spec

import pytest

from dreamwell.documents import office
from dreamwell.documents.text import document_text, title_of
from dreamwell.documents.worker import Worker
from dreamwell.errors import BadInput, DreamwellError

needs_extra = pytest.mark.skipif(
    not find_spec("markitdown") and not os.environ.get("CI"), reason="needs the `documents` extra"
)

PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R
/Resources<</Font<</F <</Type/Font/Subtype/Type1/BaseFont/Helvetica>> >> >> >> endobj
4 0 obj <</Length 41>> stream
BT /F 12 Tf 9 50 Td (Rent is due) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
"""


@pytest.fixture
def text(tmp_path):
    return lambda name, data: document_text(name, data, tmp_path / "converted")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_however_it_was_saved(text, encoding, newline):
    plain = "# 部署说明\n\n部署前先运行测试，再修改用户配置。\n"
    assert text("a.md", plain.replace("\n", newline).encode(encoding)) == plain


def test_a_secret_goes_and_the_lines_stay(text):
    block = "-----BEGIN PRIVATE KEY-----\n" + ("MIIq8Zr4" * 8 + "\n") * 2 + "-----END PRIVATE KEY-----"
    lines = text("a.txt", f"one\n{block}\nsix\n{block}\neleven".encode()).split("\n")
    assert (lines[0], lines[5], lines[10]) == ("one", "six", "eleven")
    assert "MIIq" not in "".join(lines)


def test_html(text):
    page = """<meta charset=koi8-r><title>Аренда</title><style>p {}</style><script>if (a<b) x()</script>
    <p>Rent <b>is</b>
       due &amp; <a href="terms.html">owed</a> to <a href="https://example.com">us</a>
    <ul><li>one<li>two</ul><table><tr><td>a<td>b</table><pre>x\n  y</pre>AT&T"""
    assert text("a.HTML", page.encode("koi8-r")) == (
        "# Аренда\n\nRent is due & [owed](terms.html) to us\n\n- one\n- two\n\na | b\n\nx\n  y\n\nAT&T\n"
    )


def test_mail(text):
    message = EmailMessage()
    message["Message-ID"], message["Subject"], message["From"] = "<1@example.com>", "合同", "ines@example.com"
    message.set_content("<p>请签字</p>", subtype="html", charset="gbk", cte="base64")
    message.add_attachment(b"\0", "application", "pdf", filename="lease.pdf")
    expected = "# 合同\n\nFrom: ines@example.com\nAttachment: lease.pdf\n\n请签字\n"
    assert text("a.eml", bytes(message)) == text("inbox/17", bytes(message)) == expected
    assert text("a.mbox", (b"From ines Mon Jan 5\n" + bytes(message) + b"\n") * 2).count("请签字") == 2


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        ("# Lease\ntext", "Lease"),
        ("---\ntitle: 'Lease'\n---\n", "Lease"),
        ("\nLEASE\n\ntext", "LEASE"),
        ("word " * 30, ""),
    ],
)
def test_titles(opening, title):
    assert title_of(opening) == title


@needs_extra
def test_office_files(text, tmp_path):
    import docx
    import openpyxl
    import pptx

    letter, book, slides = docx.Document(), openpyxl.Workbook(), pptx.Presentation()
    letter.add_paragraph("Rent is due")
    book.active.append(["Rent is due"])
    slides.slides.add_slide(slides.slide_layouts[0]).shapes.title.text = "Rent is due"
    for name, made in {"a.docx": letter, "a.xlsx": book, "a.pptx": slides}.items():
        made.save(tmp_path / name)
        assert "Rent is due" in text(name, (tmp_path / name).read_bytes())
    assert "Rent is due" in text("a.pdf", PDF)
    with pytest.raises(BadInput, match="no text"):
        text("scan.pdf", PDF.replace(b"Rent is due", b" " * 11))
    for suffix in office.SUFFIXES:
        with pytest.raises(BadInput, match="not a readable"):
            text(f"broken{suffix}", b"plain words")


def test_without_the_extra_the_message_says_what_to_install(text, monkeypatch):
    monkeypatch.setattr(office, "find_spec", lambda name: None)
    with pytest.raises(DreamwellError, match="`documents` extra"):
        text("a.pdf", PDF)


def test_a_worker_outlives_a_hang_and_a_crash():
    worker = Worker()
    with pytest.raises(BadInput, match=r"within 0\.1 seconds"):
        worker.call(time.sleep, 60, 0.1)
    with pytest.raises(DreamwellError, match="crashed"):
        worker.call(os._exit, 3)
    assert worker.call(print, "noise") is None
    assert worker.call(abs, -2) == 2
    worker.close()
