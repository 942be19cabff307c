"""`forget` erases what was named, all of it, and nothing else."""

import itertools
import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from dreamwell import Memory
from dreamwell.database.schema import all_tables
from dreamwell.dream.journal import load_dream
from dreamwell.dream.review import accept
from dreamwell.notes.catalog import find_store
from dreamwell.notes.history import history, version_content
from dreamwell.notes.store import scan
from dreamwell.sessions.archive import read_events
from tests.commands import data, run
from tests.dream.test_forgetting import traces
from tests.dream.test_model import NOTHING, Script, finding
from tests.transcripts import Chat, Claude

ADDRESS = "buildbot@ferry.example"


def say(memory, session, *texts):
    memory.add_session([{"role": "user", "content": text} for text in texts], session)


def store_of(database, memory):
    return find_store(database, [f"name:{memory.name}"])


def versions(database, memory, path):
    """Oldest first."""
    store = store_of(database, memory)
    found = reversed(history(database, store, path))
    return [version_content(database, store, version.id) for version in found]


def archived(database, memory, session):
    return [event.text for event in read_events(database, store_of(database, memory).id, session)]


def rows(database, *tables):
    with closing(sqlite3.connect(database.home / "dreamwell.db")) as connection:
        every_table = [
            name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type='table'")
        ]
        return {
            name: connection.execute(f"SELECT * FROM {name}").fetchall() for name in tables or every_table
        }


def escaped(text):
    return json.dumps(text)[1:-1]


@pytest.fixture
def memory(tmp_path):
    return Memory("ferry", folder=tmp_path / "notes")


def test_a_quote_that_ends_as_the_text_begins_stays(database, memory, tmp_path):
    instructions = tmp_path / "AGENTS.md"
    instructions.write_text("Run `cargo build` first. Then build…\n")
    scan(database, store_of(database, memory), [instructions])
    say(memory, "chat", f"Mail {ADDRESS} when it fails.", "cargo build")
    note = f'- Mail {ADDRESS}, then build…\n  - Evidence: chat:2 "cargo build"\n'
    memory.write("mail.md", note)
    assert memory.forget(ADDRESS).notes == ("mail.md",)
    assert memory.read("mail.md") == note.replace(ADDRESS, "[forgotten]")
    assert versions(database, memory, str(instructions)) == [instructions.read_bytes()]
    assert instructions.read_text() == "Run `cargo build` first. Then build…\n"


@pytest.mark.parametrize(
    ("quote", "left"),
    [
        ("Mail buildbot@fe", "Mail [forgotten]"),
        ("ferry.example when", "[forgotten] when"),
        ("bot@ferry", "[forgotten]"),
        ("when it fails", "when it fails"),
    ],
)
def test_a_piece_goes_from_its_citation_alone(memory, quote, left):
    say(memory, "chat", f"Mail {ADDRESS} when it fails.")
    memory.write("mail.md", f'- {quote}\n  - Evidence: chat:1 "{quote}"\n')
    memory.forget(ADDRESS)
    assert memory.read("mail.md") == f'- {quote}\n  - Evidence: chat:1 "{left}"\n'


@pytest.mark.parametrize(
    "citation",
    [
        'chat:1 "cargo build"',
        "chat:1 “cargo build”",
        "chat:1「cargo build」",
        '`chat:1`  "cargo build"',
        'chat:1 "cargo\r\n    build"',
        'chat:1 "the "fast" way"',
        'chat:1 "nobody said this"',
    ],
)
def test_a_session_takes_its_citations_and_no_other_words(database, memory, citation):
    say(memory, "chat", 'Use cargo build, the "fast" way.')
    say(memory, "chatter", "Use cargo build.")
    note = '- Run cargo build\n  - Evidence: {}, and Ann said "fine"; chatter:1 "cargo build"\n'
    memory.write("build.md", note.format(citation))
    memory.write("other.md", 'At 10:30 "cargo build" runs.\n')
    assert memory.forget(session="chat").notes == ("build.md",)
    assert set(versions(database, memory, "build.md")) == {note.format("[forgotten]").encode()}


def test_a_renamed_note_keeps_its_links_and_its_name_stays_elsewhere(memory):
    memory.write("people/ida-marsh.md", "---\nname: ida-marsh\n---\n# Ida Marsh\n")
    memory.write(
        "index.md", "[Her](people/ida-marsh.md), [[ida-marsh]], branch ida-marsh, old/ida-marsh.md\n"
    )
    memory.forget("Ida Marsh")
    assert memory.read("people/forgotten.md") == "---\nname: forgotten\n---\n# [forgotten]\n"
    assert memory.read("index.md") == (
        "[Her](people/forgotten.md), [[forgotten]], branch ida-marsh, old/ida-marsh.md\n"
    )


def test_a_text_that_a_dream_put_on_one_line_goes_from_there(home, project):
    memory = Memory("ferry", folder=project.memory)
    say(memory, "chat", "Our office is at 4 Larkspur Row\nOakham now.")
    said = finding("The office is at 4 Larkspur Row Oakham.", ("chat:1", "is at 4 Larkspur Row Oakham"))
    assert memory.accept(memory.dream(model=Script(said))).done
    memory.forget("4 Larkspur Row\nOakham")
    assert traces(home, project, "Larkspur") == []


def test_no_match_changes_nothing_that_is_stored(database, home, project):
    project.note("index.md", "- The ferry leaves at nine.\n")
    project.add(Claude().user("From now on, always check the tide table first.")).dream()
    assert project.dream("--model", "agent")["status"] == "waiting"
    assert data("search", "tide", "--all")["hits"]
    project.note("unseen.md", "- History has not seen this.\n")

    def state():
        files = [path for path in home.rglob("*") if path.is_file() and "dreamwell.db" not in path.name]
        # What a dream kept of the sessions is derived, and always goes: it may be of an earlier revision.
        files = [path for path in files if path.name != "sessions.kept"]
        tables = [name for name in all_tables().tables if name != "erased_texts"]
        return rows(database, *tables), {path: path.read_bytes() for path in files}, project.files()

    before = state()
    assert "Nothing was erased" in run("forget", "no such words", "--yes")
    assert state() == before


def test_a_text_that_is_forgotten_before_it_is_imported_stays_out(database, memory):
    assert not memory.forget(ADDRESS).has_matches
    say(memory, "later", f"Reports go to {ADDRESS} daily.")
    assert archived(database, memory, "later") == ["Reports go to [erased] daily."]


def test_only_the_dreams_and_answers_that_hold_it_are_touched(database, memory):
    say(memory, "first", "The ferry leaves at nine.")
    early = memory.dream(model=Script(finding("The ferry leaves at nine.", ("first:1", "leaves at nine"))))
    waiting = memory.dream(model="agent", focus="times")
    kept = rows(database, "task_answers", "task_queue")
    say(memory, "second", f"Reports go to {ADDRESS} daily.")
    memory.dream(model=Script(finding("Reports are daily.", ("second:1", "go to buildbot@ferry"))))
    saved = rows(database, "task_answers")["task_answers"]

    receipt = memory.forget(ADDRESS)

    clean = [row for row in saved if "buildbot" not in row[-1]]
    assert rows(database, "task_answers")["task_answers"] == clean
    assert set(kept["task_answers"]) < set(clean)
    assert (receipt.answers, receipt.dreams, receipt.tasks) == (len(saved) - len(clean), 1, 0)
    assert rows(database, "task_queue")["task_queue"] == kept["task_queue"] != []
    assert (load_dream(database, early.id), load_dream(database, waiting.id).status) == (early, "waiting")


def test_a_session_takes_only_the_answers_of_dreams_that_read_it(database, memory):
    say(memory, "first", "The ferry leaves at nine.")
    memory.dream(model=Script())
    kept = rows(database, "task_answers")
    say(memory, "second", "I am moving house.")
    memory.dream(model=Script())
    assert memory.forget(session="second").answers
    assert rows(database, "task_answers") == kept != {"task_answers": []}


def test_a_second_text_goes_from_what_the_first_erasure_kept(home, project):
    memory = Memory("ferry", folder=project.memory)
    memory.write("index.md", f"- Mail goes to {ADDRESS}.\n")
    say(memory, "chat", "The pilot is Barnaby now.")
    memory.accept(
        memory.dream(model=Script(finding("The pilot is Barnaby.", ("chat:1", "pilot is Barnaby"))))
    )
    assert memory.forget(ADDRESS).changes == 1
    memory.forget("Barnaby")
    assert traces(home, project, "Barnaby") == []


def test_a_text_goes_from_the_first_wording_of_a_reworded_change(database, home, project):
    memory = Memory("ferry", folder=project.memory)
    say(memory, "chat", "We have a new pilot now.")
    dream = memory.dream(model=Script(finding("The pilot is a newcomer.", ("chat:1", "have a new pilot"))))
    accept(database, dream.id, [1], texts={1: "The pilot is new."})
    memory.forget("newcomer")
    assert traces(home, project, "newcomer") == []


def test_a_stopped_dream_says_why(database, memory):
    say(memory, "chat", f"Reports go to {ADDRESS} daily.")
    dream = memory.dream(model="agent")
    receipt = memory.forget(ADDRESS)
    assert (receipt.stopped, receipt.tasks) == (1, 1)
    assert load_dream(database, dream.id).remarks[0].startswith("`forget` erased")


def test_a_paid_note_that_only_shared_the_index_returns_in_the_next_dream(memory):
    memory.write("index.md", f"- Mail goes to {ADDRESS}.\n")
    say(memory, "chat", "The ferry leaves at nine.")
    memory.dream(model=Script(finding("The ferry leaves at nine.", ("chat:1", "ferry leaves at nine"))))
    assert memory.forget(ADDRESS).changes == 1
    assert [change.proposal.text for change in memory.dream().changes] == ["The ferry leaves at nine."]


@pytest.mark.parametrize(
    "escape",
    [
        escaped,
        lambda text: escaped(escaped(text)),
        lambda text: escaped(text).replace("/", "\\/").replace("00e9", "00E9"),
        lambda text: json.dumps(text, ensure_ascii=False)[1:-1].replace("&", "\\u0026"),
    ],
)
def test_escaped_copies_go_and_stay_away(database, home, project, escape):
    text = 'Rénard & "kestrel"\n🦊 a/b\\c'
    copy = f'{{"who": "{escape(text)}"}}'
    session = Claude().user(f"Post {copy} now.").shell(f"post '{copy}'", copy).edit("a.json", new=copy)
    project.note("index.md", f"- Send `{copy}`.\n")
    project.add(session).dream("--model", "agent")
    memory = Memory("ferry")
    say(memory, "chat", "Hello there, how are you?")
    lead = finding(f"Send {copy}.", ("chat:1", "how are you"))
    memory.dream(model=Script(analyst=lambda prompt: NOTHING | {"findings": [lead]}))

    run("forget", text, "--yes")

    assert project.files() == {"index.md": b'- Send `{"who": "[forgotten]"}`.\n'}
    assert traces(home, project, "kestrel") == []
    project.add(session.user(f"Again: {copy}")).dream()
    assert traces(home, project, "kestrel") == []


@pytest.mark.parametrize("named", [{"text": ADDRESS}, {"session": "chat"}, {"everything": True}])
def test_the_preview_is_the_result(database, memory, tmp_path, named):
    say(memory, "chat", f"Reports go to {ADDRESS} daily.")
    said = finding(f"Reports go to {ADDRESS}.", ("chat:1", f"go to {ADDRESS}"))
    assert memory.accept(memory.dream(model=Script(said))).done
    memory.write("other.md", "- The ferry leaves at nine.\n")
    memory.dream(model="agent", focus="mail")
    notes = {path: memory.read(path) for path in memory.paths()}
    before = rows(database)

    preview = memory.forget(**named, preview=True)
    assert rows(database) == before
    assert memory.forget(**named) == replace(preview, erased=True)

    after = rows(database)
    assert preview.answers == len(before["task_answers"]) - len(after["task_answers"]) > 0
    assert preview.tasks == len(before["task_queue"]) - len(after["task_queue"]) > 0
    assert preview.dreams == len(set(before["dreams"]) - set(after["dreams"])) > 0
    if "everything" not in named:
        assert preview.notes == tuple(path for path, text in notes.items() if memory.read(path) != text) != ()


def test_an_output_folder_loses_the_text_and_keeps_the_rest(project):
    project.note("index.md", f"- Mail {ADDRESS}.\n- Ask Ida Marsh.\n- Keep this.\n")
    out = project.folder / "out"
    project.add(Claude().user("Hello there.")).dream("--out", out)
    (out / "mine.md").write_text(ADDRESS)
    run("forget", ADDRESS, "--yes")
    run("forget", "Ida Marsh", "--yes")
    assert (out / "index.md").read_text() == "- Mail [forgotten].\n- Ask [forgotten].\n- Keep this.\n"
    assert (out / "mine.md").read_text() == ADDRESS


def test_an_output_that_became_a_store_is_reached(project):
    project.note("index.md", f"- Mail {ADDRESS}.\n")
    project.add(Claude().user("Hello there.")).dream("--out", project.folder / "out")
    copy, stranger = Memory("copy", folder=project.folder / "out"), Memory("stranger")
    stranger.write("index.md", ADDRESS)
    run("forget", ADDRESS, "--memory", project.memory, "--yes")
    assert (copy.read("index.md"), stranger.read("index.md")) == ("- Mail [forgotten].\n", ADDRESS)


@pytest.mark.parametrize("named", [{"session": "chat"}, {"everything": True}])
def test_promoted_quotes_go_with_their_session(home, project, named):
    team = Memory("team")
    memory = Memory("ferry", shared=team)
    memory.add_session(Chat().user("The ferry leaves at nine, says Barnaby.").messages, "chat")
    said = finding("The ferry leaves at nine.", ("chat:1", "leaves at nine, says Barnaby"))
    memory.accept(memory.dream(model=Script(said)))
    assert team.accept(memory.promote("R-001")).done
    theirs = '- Tickets are free.\n  - Evidence: chat:1 "another customer said so"\n'
    team.write("tickets.md", theirs)
    assert "The shared store team holds it too" in memory.forget("Barnaby", preview=True).unreached[0]

    [shared] = memory.forget(**named).elsewhere

    assert traces(home, project, "Barnaby") == []
    assert "The ferry leaves at nine." in team.read(shared.notes[0])
    assert team.read("tickets.md") == theirs


def test_an_evaluation_that_holds_it_is_named(database):
    folder = database.home / "evals" / "evl_1"
    folder.mkdir(parents=True)
    (folder / "state.json").write_text(json.dumps({"answer": "Ask Zoë"}))
    assert f"delete {folder}" in run("forget", "Zoë", "--yes")
    assert "evaluation" not in run("forget", "Ida", "--yes")


# The named text starts with § and ends with ¶, and no other text has both, so every copy is a planted one.
_WORDS = [
    "make",
    " ",
    "test",
    "é",
    "中文",
    "🦊",
    '"',
    "“",
    "/",
    "`",
    "…",
    "\n",
    "\r\n",
    "\t",
    "- ",
    "# ",
    "\\ ",
]
_FILLER = st.lists(st.sampled_from(_WORDS), max_size=6).map("".join)
_FORMS = [str, escaped, lambda text: escaped(escaped(text)), lambda text: escaped(text).replace("/", "\\/")]
_numbers = itertools.count()


@st.composite
def documents(draw, text):
    """A text with copies of `text` among near misses, as a function of what stands for each copy."""
    # A backslash before an escape would make it one that is escaped twice.
    near_miss = st.integers(0, len(text) - 1).map(lambda size: text[:size].rstrip("\\"))
    pieces = draw(
        st.lists(st.tuples(_FILLER, near_miss, _FILLER, st.sampled_from([None, *_FORMS])), max_size=4)
    )

    def written(marker=None):
        parts = ["Start "]
        for before, miss, after, form in pieces:
            parts += [before, miss, after]
            if form:
                parts.append(marker or form(text))
        return "".join([*parts, " end"])

    return written


# Each example makes a store, so shrinking one would take minutes.
@settings(max_examples=25, phases=[Phase.generate], deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_every_other_byte_survives(database, tmp_path, drawn):
    text = f"§{drawn.draw(_FILLER)}¶"
    old, new, rules, said = (drawn.draw(documents(text)) for _ in range(4))
    encoding = drawn.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    folder = tmp_path / str(next(_numbers))
    memory = Memory(folder.name, folder=folder / "notes")
    note, instructions = folder / "notes" / "a.md", folder / "AGENTS.md"
    note.parent.mkdir(parents=True, exist_ok=True)
    for content, rule in ((old, rules), (new, rules)):
        note.write_bytes(content().encode(encoding))
        instructions.write_bytes(rule().encode(encoding))
        scan(database, store_of(database, memory), [instructions])
    say(memory, "chat", said())
    assert archived(database, memory, "chat") == [said()]

    preview = memory.forget(text, preview=True)
    assert memory.forget(text) == replace(preview, erased=True)

    def erased(content):
        return content("[forgotten]").encode(encoding)

    assert (note.read_bytes(), instructions.read_bytes()) == (erased(new), erased(rules))
    assert set(versions(database, memory, "a.md")) == {erased(old), erased(new)}
    assert set(versions(database, memory, str(instructions))) == {erased(rules)}
    assert archived(database, memory, "chat") == [said("[erased]")]
    assert not memory.forget(text).has_matches
