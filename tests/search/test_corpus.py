import hashlib
import os
import shutil

import pytest

from dreamwell.documents.corpora import get_corpus, list_corpora, read_document
from dreamwell.errors import BadInput, NotFound
from dreamwell.search import corpus as indexing
from dreamwell.search.corpus import Document, index_corpus, list_documents, remove_corpus
from dreamwell.search.links import search_documents


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "我的 papers"


@pytest.fixture
def build(database, folder):
    def build(files):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return index_corpus(database, folder)

    return build


@pytest.fixture
def find(database):
    return lambda query, **options: [hit.source for hit in search_documents(database, None, query, **options)]


def test_a_hit_names_the_line_that_reading_shows(database, build):
    corpus = build({"sub/a.txt": "Filler text here.\r\n" * 400 + "The lease ends in spring.\r\n"}).corpus
    (hit,) = search_documents(database, corpus, "leases")
    assert (hit.kind, hit.store, hit.source, hit.line) == ("documents", "我的 papers", "sub/a.txt", 401)
    assert read_document(corpus, hit.source).split("\n")[400] == "The lease ends in spring."


def test_only_what_changed_is_reported(build, find, folder):
    assert build({"a.md": "apples", "b.md": "beans", "c.md": "corn"}).added == ("a.md", "b.md", "c.md")
    (folder / "c.md").unlink()
    report = build({"a.md": "grapes", "b.md": "beans", "d.md": "dates"})
    assert (report.added, report.changed, report.removed) == (("d.md",), ("a.md",), ("c.md",))
    assert find("apples corn") == []
    assert sorted(find("grapes beans")) == ["a.md", "b.md"]
    assert list_documents(report.corpus)[0] == Document("a.md", hashlib.sha256(b"grapes").hexdigest(), 6)


def test_settled_files_are_not_read_again(database, build, folder, monkeypatch):
    monkeypatch.setattr(indexing, "_SETTLED_NANOSECONDS", -(10**9))
    build({"a.md": "apples", "b.bin": b"\0\1"})
    stages = []
    report = index_corpus(database, folder, lambda stage, done, total: stages.append(stage))
    assert stages == ["Looking for documents"]
    assert [item.path for item in report.skipped] == ["b.bin"]


def test_what_cannot_be_read_is_named_and_the_rest_goes_on(build, find):
    build({"a.md": "apples", "b.md": "apples"})
    report = build({"b.md": b"\0\xff\0\0\x01", "c.png": b"\x89PNG\0\0"})
    assert [item.path for item in report.skipped] == ["b.md", "c.png"]
    assert (report.documents, report.removed, find("apples")) == (1, ("b.md",), ["a.md"])


def test_ignore_files_and_hidden_files(build):
    rules = {".gitignore": "*.log\nbuild/\n", "sub/.dreamwellignore": "!keep.log\n/own.md\n"}
    names = [".env", "a.log", "build/a.md", "own.md", "sub/own.md", "sub/keep.log", "sub/b.log"]
    assert build(rules | dict.fromkeys(names, "text")).added == ("own.md", "sub/keep.log")


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_nothing_outside_the_folder_is_read(build, folder, tmp_path):
    (tmp_path / "private.md").write_text("private")
    folder.mkdir()
    (folder / "link.md").symlink_to(tmp_path / "private.md")
    os.mkfifo(folder / "pipe.md")
    report = build({".env": "x"})
    assert [item.path for item in report.skipped] == ["link.md", "pipe.md"]
    for path in ("link.md", "pipe.md", ".env", "../private.md", str(tmp_path / "private.md")):
        with pytest.raises(NotFound):
            read_document(report.corpus, path)


def test_a_missing_folder_is_not_an_empty_one(database, build, folder, find):
    build({"a.md": "apples"})
    shutil.rmtree(folder)
    with pytest.raises(BadInput, match="not a folder"):
        index_corpus(database, folder)
    assert find("apples") == ["a.md"]


def test_the_index_comes_back_until_the_corpus_is_removed(database, build, find):
    corpus = build({"a.md": "apples"}).corpus
    shutil.rmtree(corpus.derived)
    assert find("apples") == ["a.md"]
    damaged = next(corpus.derived.glob("*.store"))
    damaged.unlink()
    damaged.write_bytes(b"cut")
    assert find("apples") == ["a.md"]
    remove_corpus(database, corpus)
    assert (list_corpora(database), corpus.derived.exists()) == ([], False)
    assert (corpus.folder / "a.md").exists()


def test_an_interrupted_run_changes_nothing(database, build, folder, find):
    build({"a.md": "apples"})
    (folder / "a.md").write_text("grapes")

    def interrupt(stage, done, total):
        if total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index_corpus(database, folder, interrupt)
    assert (find("apples"), find("grapes")) == (["a.md"], [])
    assert build({}).changed == ("a.md",)


def test_folders_of_one_name_are_two_corpora(database, tmp_path):
    for parent in "ab":
        (tmp_path / parent / "docs").mkdir(parents=True)
        index_corpus(database, tmp_path / parent / "docs")
    assert get_corpus(database, "docs-2").folder == (tmp_path / "b" / "docs").resolve()
    assert search_documents(database, None, "anything") == []


def test_a_large_corpus_is_read_by_child_processes(build, find):
    report = build({f"{number}.txt": f"item{number}x" for number in range(2100)} | {"z.bin": b"\0"})
    assert (report.documents, len(report.skipped)) == (2100, 1)
    assert find("item2099x") == ["2099.txt"]


@pytest.mark.parametrize(
    "start",
    [
        "The bridge was built by Halden Works.",
        "The bridge was built by [them](firms/2.md).",
        "The bridge was built by [[2|them]].",
        "The bridge was built under Marta Quist.",
    ],
)
def test_links_lead_to_what_the_query_does_not_name(database, build, find, start):
    filler = {f"other{number}.md": f"Nothing of note {number}." for number in range(9)}
    firm = "# Halden Works\n\nFounded in a shed by Marta Quist."
    corpus = build({"1.md": start, "firms/2.md": firm, "3.md": "a quist of marta", **filler}).corpus
    assert find("Who made the bridge?", follow=False) == ["1.md"]
    hits = search_documents(database, corpus, "Who made the bridge?")
    assert [(hit.source, hit.via) for hit in hits] == [("1.md", None), ("firms/2.md", "1.md")]
