import multiprocessing
import subprocess
import sys

import pytest

from dreamwell import BadInput, Conflict, Memory, NotFound
from tests.transcripts import Chat

RULE = "From now on, always run `make codegen` before the tests."


@pytest.fixture(params=["database", "folder"])
def memory(request, tmp_path):
    return Memory("user-42", folder=tmp_path / "notes" if request.param == "folder" else None)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, dreamwell; assert not {'sqlalchemy', 'anthropic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_notes_are_written_read_and_deleted(memory):
    assert memory.read("a.md") is None
    hash = memory.write("a.md", "部署前先跑pytest\n")
    again = Memory("user-42")
    assert again.read("a.md") == "部署前先跑pytest\n" and again.read("a.md").hash == hash
    assert [hit.source for hit in again.search("部署")] == ["a.md"]
    again.delete("a.md")
    assert memory.paths() == [] and memory.search("部署") == []


def test_a_writer_who_has_not_seen_the_latest_text_is_refused(memory):
    memory.write("a.md", "one")
    other = Memory("user-42")
    with pytest.raises(Conflict, match="exists already"):
        other.write("a.md", "two")
    other.read("a.md")
    other.write("a.md", "two")
    with pytest.raises(Conflict):
        memory.delete("a.md")
    with pytest.raises(Conflict) as raised:
        memory.write("a.md", "three")
    assert raised.value.text == "two"
    memory.write("a.md", "three", expected=raised.value.hash)
    assert other.read("a.md") == "three"


def add_lines(writer, start):
    memory = Memory("user-42")
    start.wait()
    for turn in range(3):
        while True:
            try:
                memory.write("log.md", f"{memory.read('log.md') or ''}{writer}-{turn}\n")
                break
            except Conflict:
                continue


@pytest.mark.skipif(sys.platform != "linux", reason="the writers are forked, to start quickly")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_sixteen_processes_lose_nothing(memory):
    context = multiprocessing.get_context("fork")
    start = context.Barrier(16)
    writers = [context.Process(target=add_lines, args=(number, start), daemon=True) for number in range(16)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join(120)
    assert [writer.exitcode for writer in writers] == [0] * 16
    expected = [f"{writer}-{turn}" for writer in range(16) for turn in range(3)]
    assert sorted(memory.read("log.md").split()) == sorted(expected)


def test_a_session_grows_under_its_id(memory):
    chat = Chat().user("I live in Ghent")
    assert memory.add_session(chat.messages, "s1") == "s1"
    memory.add_session(chat.user("I work in Lille").messages, "s1")
    assert [(hit.source, hit.line) for hit in memory.search("Ghent")] == [("s1", 1)]
    assert memory.search("Lille", within="sessions") and not memory.search("Lille", within="notes")


def test_a_dream_changes_nothing_until_it_is_accepted(memory):
    memory.add_session(Chat().user(RULE).assistant("I will.").messages)
    dream = memory.dream()
    assert dream.changes and memory.paths() == []
    memory.accept(dream)
    assert "make codegen" in memory.brief() and not memory.dream().changes
    memory.undo(dream)
    assert memory.paths() == []
    memory.reject(dream.id, [1])
    assert not memory.dream().changes


def test_stores_never_see_each_other(memory):
    session = memory.add_session(Chat().user(RULE).assistant("I will.").messages)
    dream, other = memory.dream(), Memory("user-4")
    with pytest.raises(NotFound):
        other.accept(dream)
    with pytest.raises(NotFound):
        other.forget(session=session)
    memory.accept(dream)
    assert other.paths() == other.search("codegen") == []
    assert "codegen" not in other.brief() and not other.dream().changes


def test_forgetting(memory):
    session = memory.add_session(Chat().user("I live at 12 Quince Lane, in Ghent").messages)
    memory.write("a.md", "Lives at 12 Quince Lane\n")
    assert memory.forget("12 Quince Lane", preview=True).notes == ("a.md",) and memory.search("Quince")
    memory.forget("12 Quince Lane")
    assert not memory.search("Quince") and memory.search("Ghent")
    memory.forget(session=session)
    assert not memory.search("Ghent")


def test_forgetting_everything_leaves_a_usable_store():
    memory = Memory("user-42")
    memory.write("a.md", "Likes jazz\n")
    memory.forget(everything=True)
    assert memory.paths() == [] and "jazz" not in memory.brief()
    memory.write("a.md", "Likes folk\n")
    assert memory.search("folk")


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: Memory(" "),
        lambda: Memory(42),
        lambda: Memory("a", shared="b"),
        lambda: Memory("a", shared=Memory("a")),
        lambda: Memory("a").write("../a.md", ""),
        lambda: Memory("a").write("a.md", "\ud800"),
        lambda: Memory("a").write("a.md", b"bytes"),
        lambda: Memory("a").add_session("hello"),
        lambda: Memory("a").search("a", within="everywhere"),
        lambda: Memory("a").forget(),
    ],
)
def test_misuse_is_bad_input(misuse):
    with pytest.raises(BadInput):
        misuse()
