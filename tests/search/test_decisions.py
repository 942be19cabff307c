import pytest

from dreamwell.search.decisions import subject_of_decision
from dreamwell.search.tokens import terms
from tests.commands import data, run
from tests.transcripts import Claude

CLAIM = "The queue runs on Postgres, since we have no broker to look after."


@pytest.fixture
def found(project):
    def search(query, *flags):
        run("import", project.sessions, "--memory", project.memory)
        hits = data("search", query, "--memory", project.memory, *flags)["hits"]
        return [hit["origin"] or hit["source"] for hit in hits]

    project.note("queue.md", f"# Queue\n\n- {CLAIM}\n")
    project.note("MEMORY.md", "- [Queue on Postgres](./queue.md#queue) — no broker\n")
    project.add(Claude().user("Good morning"))
    return search


@pytest.mark.parametrize(
    ("query", "subject"),
    [
        ("what did we decide about the queue?", "queue"),
        ("Why did we finally choose Postgres", "Postgres"),
        ("what was agreed on retries", "retries"),
        ("our decision about the queue", "queue"),
        ("关于队列，我们是怎么决定的？", "队列"),
        ("what did we decide?", ""),
        ("decision tree", ""),
        ("Why did Ada decide to move?", ""),
        ("error: no port was chosen", ""),
    ],
)
def test_the_subject_of_a_question(query, subject):
    assert terms(subject_of_decision(query)) == terms(subject)


def test_notes_and_a_persons_words_come_before_listings(project, found):
    session = Claude().user("Keep the queue in the database, I do not want another service to run.")
    for number in range(250):
        session.shell(f"ls src/{number}", f"queue.py queue_test.py queue/decide_{number}.py")
    project.add(session.assistant("Let me decide which file to open."))
    assert found("what did we decide about the queue?")[:3] == ["queue.md", "user", "tool"]
    assert "assistant" not in found("what did we decide about the queue?", "--limit", "600")


def test_words_of_deciding_lift_a_turn_on_the_subject(project, found):
    project.add(*(Claude().user(f"Look at cache number {number} again") for number in range(40)))
    project.add(Claude(id="agreed").user("We agreed that the cache expires after an hour"))
    found("cache")
    hits = data("search", "what did we decide about the cache?", "--memory", project.memory)["hits"]
    assert hits[0]["source"] == "agreed"


def test_a_note_is_found_once(project, found):
    for _ in range(15):
        session = Claude().read("/old/queue.md", f"1→# Queue\n2→\n3→- {CLAIM}")
        session.tool("Write", {"file_path": "/old/queue.md", "content": f"{'Other words. ' * 20}\n- {CLAIM}"})
        project.add(session.shell("make show", f"+- {CLAIM}").assistant(f"Noted: {CLAIM}"))
    project.add(Claude().shell("make up", "postgres is starting"))
    assert found("postgres broker", "--limit", "3") == ["queue.md", "tool"]
    assert found("postgres broker", "--in", "notes") == ["queue.md"]
    assert len(found("postgres broker", "--in", "sessions")) == 10


def test_what_is_more_than_a_copy_is_kept(project, found):
    doubt = f"The note says: {CLAIM} That is out of date: the compose file has started RabbitMQ since March, "
    project.add(
        Claude().user(CLAIM),
        Claude().assistant(doubt + "and the workers connect to it and to nothing else."),
        Claude().shell("make show", CLAIM.replace("Postgres", "Redis")),
    )
    assert sorted(found("broker")) == ["assistant", "queue.md", "tool", "user"]


def test_a_line_of_the_index_is_found_if_its_note_is_not(project, found):
    project.note("MEMORY.md", "- [Jobs](queue.md) — ask Grace first\n")
    assert found("Grace") == ["MEMORY.md"]
