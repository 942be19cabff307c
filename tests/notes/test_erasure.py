import pytest

from dreamwell.dream.forgetting import forget_text
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.notes.erasure import erase_notes
from dreamwell.notes.folder import MAX_NOTE_BYTES
from dreamwell.notes.history import history, version_content
from dreamwell.notes.store import delete, list_notes, read, scan, write

SECRET = "口令hunter2"
TEXT = f"# 部署说明\r\n\r\n- 数据库的登录方式已经改变，现在使用{SECRET}，请不要告诉其他人。\r\n"
ENCODINGS = ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-be"]


def traces(database, store, *folders):
    contents = [version_content(database, store, v.id) or b"" for v in history(database, store)]
    contents += [v.path.encode() for v in history(database, store)]
    for folder in (database.home, *folders):
        contents += [file.read_bytes() + bytes(file) for file in folder.rglob("*") if file.is_file()]
    return [data for data in contents if any("hunter2".encode(e) in data for e in ("utf-8", "utf-16-le"))]


def test_a_text_is_erased_from_notes_history_and_staging(anywhere, tmp_path):
    for encoding in ENCODINGS:
        old = write(*anywhere, f"{encoding}.md", (TEXT * 2).encode(encoding), None, "ann")
        write(*anywhere, f"{encoding}.md", TEXT.encode(encoding), old.hash, "ann")
    mixed = write(*anywhere, "mixed.md", b"\x00\xff\x81" + SECRET.encode("utf-16-le"), None, "ann")
    delete(*anywhere, "mixed.md", mixed.hash, "ann")
    clean = write(*anywhere, "clean.md", b"hunter", None, "ann")
    before = history(*anywhere)
    places = tuple(sorted(f"{name}.md" for name in ["mixed", *ENCODINGS]))

    assert forget_text(*anywhere, SECRET, preview=True).notes == places
    assert history(*anywhere) == before
    assert traces(*anywhere, tmp_path)
    assert forget_text(*anywhere, SECRET).notes == places

    assert not traces(*anywhere, tmp_path)
    for encoding in ENCODINGS:
        assert read(*anywhere, f"{encoding}.md").data == TEXT.replace(SECRET, "[forgotten]").encode(encoding)
    assert history(*anywhere, "clean.md") == [clean]
    assert forget_text(*anywhere, SECRET).is_empty


def test_names_are_erased_too(anywhere, tmp_path):
    write(*anywhere, "people/hunter2.md", b"one", None, "ann")
    write(*anywhere, "people/forgotten.md", b"two", None, "ann")
    assert forget_text(*anywhere, "hunter2").notes == ("people/forgotten-2.md",)
    assert not traces(*anywhere, tmp_path)
    assert {read(*anywhere, v.path).data for v in list_notes(*anywhere)} == {b"one", b"two"}


def test_unscanned_edits_and_instruction_files_are_reached(database, bound, folder, tmp_path):
    instructions = tmp_path / "AGENTS.md"
    instructions.write_bytes(b"key:\nhunter2\n")
    scan(database, bound, [instructions])
    (folder / "new.md").write_bytes(b"a\r\nkey:\r\nhunter2\r\n")
    assert forget_text(database, bound, "key:\nhunter2").notes == (str(instructions), "new.md")
    assert not traces(database, bound, tmp_path)


def test_a_file_that_could_not_be_checked_is_a_failure(database, bound, folder):
    (folder / "a.md").write_bytes(b"hunter2")
    (folder / "huge.md").write_bytes(bytes(MAX_NOTE_BYTES + 1))
    with pytest.raises(DreamwellError, match=r"may remain in huge\.md"):
        forget_text(database, bound, "hunter2")
    assert not traces(database, bound, folder)


def test_blank_text_is_refused(database, bound):
    with pytest.raises(BadInput):
        forget_text(database, bound, " \n")


def test_erasing_a_store_leaves_its_folder_and_nothing_of_ours(database, bound, folder):
    old = write(database, bound, "a.md", b"1", None, "ann")
    write(database, bound, "a.md", b"2", old.hash, "ann")
    erase_notes(database, bound)
    assert list((database.home / "staging").iterdir()) == []
    assert (folder / "a.md").read_bytes() == b"2"
