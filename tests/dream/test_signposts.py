"""A corrected or retired claim is no longer loaded from its index line, its headings or its front matter."""

from dataclasses import replace

import pytest

from dreamwell.dream.edits import apply_edits
from dreamwell.dream.gate.check import Passed
from dreamwell.dream.proposal import Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.writing.echoes import reworded
from dreamwell.dream.writing.revision import revise
from dreamwell.errors import BadInput
from dreamwell.notes.note import Note

QUEUE = "The queue listens on port 5672."
MOVED = "The queue listens on port 5673."
OTHER = "- Workers restart every night.\n"


def revised(note, line, old, new="", *, with_index=False, read_only=(), status="confirmed"):
    """The note and the index line after the claim `old` is corrected to `new`, or retired."""
    texts = {"MEMORY.md": f"{line}\n", "queue.md": note, "cache.md": "- The cache is Redis.\n"}
    notes = {path: Note(path, text.encode()) for path, text in texts.items()}
    record = Record(notes, [], lambda session: [], read_only=frozenset(read_only))
    targets = [target for target in record.claims if (target.path, target.claim.text) == ("queue.md", old)]
    if with_index:
        targets.append(record.claims[0])
    proposal = Proposal("correct" if new else "retire", "", tuple(targets), text=new)
    edits = revise(record, Passed(replace(proposal, status=status), frozenset()))
    after = notes | apply_edits(notes, edits)
    return [after[path].text.rstrip("\n") if after[path] else None for path in ("queue.md", "MEMORY.md")]


@pytest.mark.parametrize("with_index", [False, True])
@pytest.mark.parametrize(
    "line",
    [
        "- [Queue](queue.md) — the queue listens on port {}",
        "- [Queue on {0}](queue.md) — the queue listens on port {0}",
        "- [Queue](./queue.md): broker at localhost:{}; workers restart nightly",
        "- Port {}: see [the queue](queue.md)",
        "- [[queue]] — AMQP, {}",
        "- [[queue|Queue on {}]]",
        "- [Queue](queue.md) — port {}, [Cache](cache.md) — port 5672",
        "- [Queue](queue.md) — how jobs are run,\n  and port {}",
        "| Note | About |\n|---|---|\n| [queue.md](queue.md) | Broker, port {} |",
    ],
)
def test_the_index_line_takes_the_new_value(line, with_index):
    _, index = revised(f"- {QUEUE}\n{OTHER}", line.format(5672), QUEUE, MOVED, with_index=with_index)
    assert index == line.format(5673)


def test_headings_and_front_matter_take_the_new_value():
    note = (
        '---\nname: queue-on-{0}\ndescription: "The \\"jobs\\" queue: port {0}"\ntype: project\n---\n'
        "# Queue ({0})\n\n## Port {0}\n- The queue listens on port {0}.\n\n## Bug 5672\n- It was fixed."
    )
    assert revised(note.format(5672), "", QUEUE, MOVED)[0] == note.format(5673)


@pytest.mark.parametrize(
    ("old", "new", "other", "line"),
    [
        (QUEUE, MOVED, "", "- [Queue](queue.md) — where the queue listens"),
        (QUEUE, MOVED, "", "- [Queue](queue.md) — staging is on port 5672"),
        (QUEUE, MOVED, "", "- [Queue](queue.md) — staging: port 5672"),
        (
            "Version 4 of the broker adds priorities, which no worker reads yet.",
            "",
            "",
            "- [Version 4](queue.md)",
        ),
        (QUEUE, MOVED, "", "- [Cache](cache.md) — port 5672"),
        (QUEUE, MOVED, "", "- [Queue](queue.md) — moved from 5672 to 5673"),
        (QUEUE, MOVED, "- The mirror dials 5672.\n", "- [Queue](queue.md) — the mirror dials 5672"),
        ("Jobs retry 3 times.", "Jobs retry 5 times.", "", "- [Python 3 workers](queue.md) — jobs need 3.12"),
        ("Jobs wait 14 days.", "Jobs wait 30 days.", "", "- [Queue](queue.md) — jobs as of 2026-03-14"),
        (QUEUE, "", "", "- [Queue](queue.md) — how workers restart"),
        ("The job queue is drained by hand on Mondays.", "", "", "- [Job queue](queue.md)"),
    ],
)
def test_a_line_about_something_else_stays(old, new, other, line):
    assert revised(f"- {old}\n{other}{OTHER}", line, old, new)[1] == line


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        ("Install with yarn.", "Install with pnpm.", "[Yarn setup](queue.md)", "[Pnpm setup](queue.md)"),
        (
            "队列使用 5672 端口。",
            "队列使用 5673 端口。",
            "[队列](queue.md) — 端口 5672",
            "[队列](queue.md) — 端口 5673",
        ),
        (
            "Drain it with `mq flush`.",
            "Stop the producers and wait until it is empty.",
            "[Queue](queue.md) — `mq flush` drains; nightly restarts",
            "[Queue](queue.md) — Stop the producers and wait until it is empty; nightly restarts",
        ),
        (
            "Squash commits before merging.",
            "Never squash commits before merging.",
            "[Queue](queue.md) — commits are squashed before merging",
            "[Queue](queue.md) — Never squash commits before merging",
        ),
        (
            QUEUE,
            "",
            "[Queue](queue.md) — port 5672; nightly restarts",
            "[Queue](queue.md) — nightly restarts",
        ),
        (QUEUE, "", "[Queue](queue.md) — the queue listens on port 5672", "[Queue](queue.md)"),
        (
            "Drain first, then stop.",
            "",
            "[Queue](queue.md) — Restarts are nightly. Drain first, then stop. (unconfirmed)",
            "[Queue](queue.md) — Restarts are nightly",
        ),
        (QUEUE, "", "[Port 5672](queue.md)", "[Queue](queue.md)"),
    ],
)
def test_other_wordings(old, new, before, after):
    assert revised(f"- {old}\n{OTHER}", f"- {before}", old, new)[1] == f"- {after}"


def test_a_retired_claim_leaves_the_title_and_the_description():
    claim = "Releases are frozen until the audit ends."
    note = (
        "---\nname: Releases frozen until audit\ndescription: Releases are frozen, workers restart\n---\n"
        f"## Releases frozen until the audit\n- {claim}\n## Workers\n{OTHER}"
    )
    assert revised(note, "- [Releases frozen until audit](queue.md)", claim) == [
        f"---\nname: Queue\ndescription: workers restart\n---\n## Workers\n{OTHER[:-1]}",
        "- [Queue](queue.md)",
    ]


def test_a_note_that_goes_leaves_a_line_that_it_shared():
    line = "- [Cache](cache.md) — Redis, [Queue](queue.md) — port 5672"
    assert revised(f"- {QUEUE}\n", line, QUEUE) == [None, "- [Cache](cache.md) — Redis"]


def test_the_index_says_when_the_new_value_is_unconfirmed():
    _, index = revised(f"- {QUEUE}\n", "- [Queue](queue.md) — 5672", QUEUE, MOVED, status="unconfirmed")
    assert index == "- [Queue](queue.md) — 5673 (unconfirmed)"


def test_no_correction_is_made_by_halves():
    with pytest.raises(BadInput, match="cannot be written"):
        revised(f"- {QUEUE}\n", "- [Queue](queue.md) — 5672", QUEUE, MOVED, read_only=["MEMORY.md"])


def test_a_persons_value_reaches_the_index_line():
    line = "- [Port 5673](port-5673.md)\n"
    assert reworded(line, MOVED, MOVED.replace("5673", "80"), values=True) == "- [Port 80](port-5673.md)\n"
