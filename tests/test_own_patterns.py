"""The user's `redact` patterns hold at every door, also for what was archived before they were written."""

from contextlib import suppress

import pytest

from dreamwell import Memory, Tools
from dreamwell.database.blobs import get_blob
from dreamwell.database.schema.sessions import session_chunks
from dreamwell.errors import DreamwellError
from dreamwell.search.corpus import index_corpus
from dreamwell.search.links import search_documents
from dreamwell.settings import settings_file
from tests.commands import run
from tests.server.sites import Site
from tests.transcripts import Claude

SECRET = "MADEUP-4711"
SAID = f"From now on, always sign releases with the badge {SECRET} first."


def add_pattern(database):
    settings_file(database.home).write_text("redact = ['MADEUP-\\d+']\n")


@pytest.fixture(params=["pattern first", "session first"])
def memory(request, database):
    memory = Memory("shop")
    if request.param == "pattern first":
        add_pattern(database)
    memory.add_session(
        [{"role": "user", "content": SAID}, {"role": "assistant", "content": "Noted."}], id="chat"
    )
    memory.write("MEMORY.md", f"- The badge is {SECRET}\n")
    assert memory.search("badge")
    add_pattern(database)
    return memory


def assert_redacted(shown):
    assert SECRET not in str(shown)
    assert "[redacted secret]" in str(shown)


def test_searching_and_reading(memory):
    tools = Tools(memory)
    assert_redacted(memory.search("badge", within="sessions"))
    assert_redacted(memory.search("badge", within="notes"))
    assert not memory.search("4711")
    assert_redacted(memory.brief())
    assert_redacted(tools.call("memory_search", {"query": "badge"}))
    assert_redacted(tools.call("memory_read", {"place": "sessions", "path": "chat:1"}))
    assert_redacted(run("show", "chat:1"))


def test_a_dream_its_focus_and_its_prompts(memory):
    prompts = []

    def model(prompt, schema):
        prompts.append(prompt)
        return {}

    assert_redacted(memory.dream(focus=f"the badge {SECRET}"))
    with suppress(DreamwellError):
        memory.dream(model=model, focus=f"the badge {SECRET}")
    assert_redacted(prompts)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("memory_remember", {"claim": SAID}),
        ("memory_write", {"path": "badge.md", "text": SAID}),
        ("memory_write", {"path": f"{SECRET}.md", "text": "- Sign releases"}),
    ],
)
def test_an_agent_cannot_write_one(memory, tool, arguments):
    assert "secret" in Tools(memory).call(tool, arguments)
    assert memory.paths() == ["MEMORY.md"]


def test_a_secret_in_a_note_may_stay_but_lets_no_other_in(memory):
    def append(line):
        note = memory.read("MEMORY.md")
        return Tools(memory).call(
            "memory_write", {"path": "MEMORY.md", "text": note + line, "expected_hash": note.hash}
        )

    assert "holds a secret" in append("- The spare is MADEUP-4712\n")
    assert "Wrote" in append("- Sign releases\n")


def test_documents(database, tmp_path):
    (tmp_path / "badges.md").write_text(f"# Badge {SECRET}\n\n{SAID}\n")
    corpus = index_corpus(database, tmp_path).corpus
    add_pattern(database)
    assert_redacted(search_documents(database, corpus, "badge"))


def test_no_field_of_an_event_is_stored_with_one(database, project):
    add_pattern(database)
    session = Claude(cwd=project.folder / SECRET).add(type="custom-title", customTitle=SECRET)
    session.user(SAID).shell(f"git switch {SECRET}", f"Switched to {SECRET}")
    project.add(session).dream()
    with database.read() as connection:
        assert_redacted(
            [get_blob(connection, row.hash) for row in connection.execute(session_chunks.select()).all()]
        )


def test_the_server(tmp_path):
    with Site(tmp_path) as site:
        site.serve()
        store = site.store()
        session = site.upload(Claude().user(SAID), store)
        add_pattern(site.database)
        assert_redacted(site.get(f"/v1/memory_stores/{store}/events", session=session))
        dream = site.dream(store, [session], instructions=f"the badge {SECRET}")
        assert_redacted(site.ended(dream))
