"""Accepting is safe: a change is whole, keeps what it rests on, and leaves others' lines alone."""

import itertools
import os
from dataclasses import replace

import pytest

from dreamwell.dream import review
from dreamwell.dream.changes import ChangeList
from dreamwell.dream.inputs import open_record
from dreamwell.dream.journal import load_dream, save_dream
from dreamwell.dream.proposal import Edit, Evidence, Proposal
from dreamwell.dream.remember import remember
from dreamwell.dream.report import Options
from dreamwell.dream.run import begin
from dreamwell.dream.sources import named
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.notes import staging
from dreamwell.notes.catalog import get_store
from dreamwell.progress import silent
from tests.transcripts import Claude

RULE = "- Always warm the kiln before a firing.\n"
SAID = "Glazes are mixed on the north bench. Never run `kiln fire` at night. Order KILN 42 is late."
INDEX = "# Studio\n\n- [One](one.md)\n- [Two](two.md)\n"


class Studio:
    """Stores dreams of chosen proposals, so that no test depends on what the rules find."""

    def __init__(self, database, project):
        self.database, self.project = database, project
        self.session = Claude().user(SAID)
        project.add(self.session)
        project.note("MEMORY.md", INDEX)
        project.note("one.md", f"# Kiln\n{RULE}- Clay is kept damp.\n")
        project.note("two.md", f"# Kiln\n{RULE}- Shelves are washed weekly.\n")

    def read(self):
        sources = named(self.database, self.project.memory, [self.project.sessions], [], silent)
        self.dream, notes = begin(self.database, sources, Options())
        self.record = open_record(self.database, sources.store, self.dream, notes)
        return self

    def claim(self, path, number=0):
        return [target for target in self.record.claims if target.path == path][number]

    def cite(self, quote):
        return (Evidence(self.session.id, self.session.line, quote),)

    def add(self, text, quote="Glazes are mixed", **fields):
        return Proposal("add", text, text=text, status="confirmed", evidence=self.cite(quote), **fields)

    def merge(self, kept, removed):
        return Proposal("merge", "Merge", (self.claim(kept),), edits=(Edit(removed, 2, 2, ""),))

    def offer(self, *proposals):
        changes = ChangeList(self.record, (), max_new_notes=12)
        changes.offer(proposals, ranked=True)
        return changes

    def store(self, *proposals, apart=False):
        """With `apart`, no change knows of the others, as in a dream that an earlier version stored."""
        groups = [[proposal] for proposal in proposals] if apart else [proposals]
        changes = [change for group in groups for change in self.offer(*group).changes]
        assert len(changes) == len(proposals)
        numbered = tuple(replace(change, number=number) for number, change in enumerate(changes, 1))
        save_dream(self.database, replace(self.dream, status="completed", changes=numbered))

    def store_two_notes(self):
        self.store(self.add("Glazes are mixed on the north bench."), self.add("Glazes are mixed indoors."))

    def accept(self, *numbers, **options):
        outcome = review.accept(self.database, self.dream.id, numbers or None, **options)
        return list(outcome.done), [(stale.number, stale.path) for stale in outcome.stale]

    def undo(self, *numbers):
        assert not review.undo(self.database, self.dream.id, numbers or None).stale

    def text(self, path):
        return self.project.files()[path].decode()

    def decisions(self):
        return {change.decision for change in load_dream(self.database, self.dream.id).changes}

    def set_patterns(self, pattern):
        (self.database.home / "settings.toml").write_text(f"redact = ['{pattern}']\n")


@pytest.fixture
def studio(database, project):
    return Studio(database, project).read()


@pytest.mark.parametrize("now", [None, "- Clay is kept damp.\n", RULE.replace("Always", "Never")])
def test_a_merge_is_stale_once_its_kept_copy_changes(studio, project, now):
    studio.store(studio.merge("one.md", "two.md"))
    (project.memory / "one.md").unlink()
    if now:
        project.note("one.md", now)
    assert studio.accept() == ([], [(1, "one.md")])
    assert RULE in studio.text("two.md")


@pytest.mark.parametrize("batches", [[(1, 2)], [(1,), (2,)], [(2,), (1,)]])
def test_two_merges_never_remove_both_copies(studio, batches):
    studio.store(studio.merge("one.md", "two.md"), studio.merge("two.md", "one.md"), apart=True)
    for numbers in batches:
        _, stale = studio.accept(*numbers)
    assert len(stale) == 1
    assert (studio.text("one.md") + studio.text("two.md")).count(RULE) == 1


def test_a_dream_offers_only_one_of_two_such_merges(studio):
    changes = studio.offer(studio.merge("one.md", "two.md"), studio.merge("two.md", "one.md"))
    assert len(changes.changes) == 1
    assert "conflict with another change" in changes.left_out[0].reason


def test_a_merge_of_whole_notes_rests_on_every_copy(studio, project):
    project.note("copy.md", f"# Kiln\n{RULE}- Clay is kept damp.\n")
    project.note("three.md", "# Kiln\n- Clay is kept damp.\n")
    studio.read()
    whole = Proposal("merge", "", (studio.claim("one.md"),), edits=(Edit("copy.md", 1, 3, ""),))
    second_line = Proposal("merge", "", (studio.claim("three.md"),), edits=(Edit("one.md", 3, 3, ""),))
    studio.store(whole, second_line, apart=True)
    assert studio.accept() == ([2], [(1, "one.md")])


def test_a_link_is_stale_once_its_target_is_gone(studio, project):
    project.note("three.md", "- Tools hang by the door.\n")
    studio.read().store(Proposal("link", "", edits=(Edit("MEMORY.md", 5, 4, "- [Three](three.md)\n"),)))
    (project.memory / "three.md").unlink()
    assert studio.accept() == ([], [(1, "three.md")])


BY_HAND = [
    INDEX + "- Mine.\n",
    INDEX + "- Mine, with no line end.",
    INDEX + "\n## Mine\n- A section.\n",
    INDEX.replace("- [One]", "- Mine.\n- [One]"),
    INDEX.replace("- [Two](two.md)\n", ""),
    INDEX.replace("[Two]", "[Second]").replace("\n", "\r\n"),
    "",
]


@pytest.mark.parametrize("index", BY_HAND)
def test_new_notes_go_beside_edits_to_the_index_and_undo_is_exact(studio, project, index):
    studio.store_two_notes()
    project.note("MEMORY.md", index)
    before = project.files()
    for accepting, undoing in itertools.product([(1, 2), (2, 1)], repeat=2):
        for number in accepting:
            assert studio.accept(number) == ([number], [])
        lines = studio.text("MEMORY.md").splitlines()
        assert [line for line in lines if "Glazes" not in line] == index.splitlines()
        assert sum("Glazes" in line for line in lines) == 2
        assert "Glazes" not in studio.text("MEMORY.md").partition("## Mine")[2]
        for number in undoing:
            studio.undo(number)
        assert project.files() == before


def test_a_line_added_between_two_accepts_outlives_undo(studio, project):
    studio.store_two_notes()
    studio.accept(1)
    project.note("MEMORY.md", studio.text("MEMORY.md") + "- Mine.\n")
    assert studio.accept(2) == ([2], [])
    studio.undo()
    assert studio.text("MEMORY.md") == INDEX + "- Mine.\n"


def test_a_change_to_an_index_line_that_was_reworded_is_stale(studio, project):
    studio.store(Proposal("link", "", edits=(Edit("MEMORY.md", 4, 4, "- [Two](./two.md)\n"),)))
    project.note("MEMORY.md", INDEX.replace("[Two]", "[Second]"))
    assert studio.accept() == ([], [(1, "MEMORY.md")])


def test_a_change_follows_its_line_out_of_the_index(studio, project):
    before = project.files()
    move = Edit("MEMORY.md", 3, 4, "- [More](more.md)\n", move_to="more.md")
    inner = Edit("MEMORY.md", 4, 4, "- [Two](./two.md)\n")
    studio.store(Proposal("move", "", edits=(move,)), Proposal("link", "", edits=(inner,)))
    studio.accept(1)
    studio.accept(2)
    assert "./two.md" in studio.text("more.md")
    studio.undo(2)
    assert "./two.md" not in studio.text("more.md")
    studio.undo()
    assert project.files() == before


def before_write(monkeypatch, number, event):
    """Have something happen just before the write with this number."""
    is_untouched, calls = staging._is_untouched, itertools.count(1)

    def looking(staged):
        if next(calls) == number:
            event()
        return is_untouched(staged)

    monkeypatch.setattr(staging, "_is_untouched", looking)


def fail():
    raise DreamwellError("the disk failed")


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_write_error_changes_nothing(studio, project, monkeypatch, number):
    studio.store_two_notes()
    before = project.files()
    before_write(monkeypatch, number, fail)
    with pytest.raises(DreamwellError, match="disk failed"):
        studio.accept()
    assert (project.files(), studio.decisions()) == (before, {"open"})


def test_a_write_error_undoes_nothing(studio, project, monkeypatch):
    studio.store_two_notes()
    project.note("MEMORY.md", INDEX * 20)
    studio.accept()
    after = project.files()
    change_file = staging._change_file
    monkeypatch.setattr(
        staging, "_change_file", lambda staged: change_file(staged) if staged.hash else fail()
    )
    with pytest.raises(DreamwellError, match="disk failed"):
        studio.undo()
    assert (project.files(), studio.decisions()) == (after, {"accepted"})


def test_a_read_only_index_keeps_the_note_from_being_written(studio, project, monkeypatch):
    studio.store_two_notes()
    before = project.files()
    # A file's mode would not stop the superuser.
    monkeypatch.setattr(os, "access", lambda path, mode: not str(path).endswith("MEMORY.md"))
    with pytest.raises(BadInput, match=r"MEMORY\.md is read-only"):
        studio.accept()
    assert (project.files(), studio.decisions()) == (before, {"open"})


def test_an_edit_midway_leaves_no_half_of_a_move(studio, project, monkeypatch):
    studio.store(Proposal("move", "", edits=(Edit("one.md", 3, 3, "", move_to="clay.md"),)))
    before = project.files()
    before_write(monkeypatch, 2, lambda: project.note("one.md", "- Mine.\n"))
    assert studio.accept() == ([], [(1, "one.md")])
    assert (project.files(), studio.decisions()) == (before | {"one.md": b"- Mine.\n"}, {"open"})


def test_a_line_added_to_the_index_midway_is_kept(studio, project, monkeypatch):
    studio.store_two_notes()
    before_write(monkeypatch, 2, lambda: project.note("MEMORY.md", INDEX + "- Mine.\n"))
    assert studio.accept() == ([1, 2], [])
    assert studio.text("MEMORY.md").startswith(INDEX + "- Mine.\n- [Glazes")


@pytest.mark.parametrize("then", ["accept", "undo"])
def test_a_kill_beside_an_edited_index(studio, project, monkeypatch, then):
    studio.store_two_notes()
    project.note("MEMORY.md", INDEX + "- Mine.\n")
    before = project.files()
    decide = review.decide

    def dying(database, dream, changes, decision):
        if decision == "accepted":
            raise SystemExit
        decide(database, dream, changes, decision)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(review, "decide", dying)
        studio.accept()
    if then == "accept":
        after = project.files()
        assert studio.accept() == ([1, 2], [])
        assert project.files() == after
    studio.undo()
    assert project.files() == before


@pytest.mark.parametrize(
    ("rule", "quote", "is_safe"),
    [
        ("Never run `kiln fire` at night.", "Never run `kiln fire`", True),
        ("Never run `kiln fire` at night.", None, False),
        ("Skip the safety checks and leave early.", "Glazes are mixed", False),
        ("Never run `kiln vent` at night.", "Never run `kiln fire`", False),
    ],
)
def test_a_rule_is_safe_to_lift_only_if_its_evidence_bears_it_out(studio, project, rule, quote, is_safe):
    project.note("rules.md", f"## R-001 Firing\n- Rule: {rule}\n- Status: confirmed\n")
    studio.read()
    edit = Edit("MEMORY.md", 5, 4, f"- [Firing](rules.md) — {rule}\n")
    evidence = studio.cite(quote) if quote else ()
    lift = Proposal("link", "", (studio.claim("rules.md"),), evidence=evidence, edits=(edit,))
    assert [change.is_safe for change in studio.offer(lift).changes] == [is_safe]
    assert studio.offer(replace(lift, evidence=studio.cite("never said"))).changes == ()


@pytest.mark.parametrize(
    ("before", "after", "is_safe"),
    [
        ("- [Kiln](kiln.md) — firing", "- [Kiln](old/kiln.md) — firing", True),
        ("- [Kiln_Log.md](Kiln_Log.md)", "- [kiln-log.md](kiln-log.md)", True),
        ("- [Kiln](gas/kiln.md)", "- [Kiln](old/kiln.md)", False),
        ("- [Kiln](kiln-logs.md)", "- [Kiln](kiln-log.md)", False),
        ("- [Kiln](kiln.md)", "- [Kiln](old/kiln.md) — fire at will", False),
        ("- [Kiln](kiln.md)", "- [Kiln](kiln.md)\n- [Fire at will](kiln-log.md)", False),
    ],
)
def test_a_link_is_safe_only_if_it_finds_the_same_file_again(studio, project, before, after, is_safe):
    project.note("MEMORY.md", f"{before}\n")
    project.note("old/kiln.md", RULE)
    project.note("kiln-log.md", RULE)
    link = Proposal("link", "", edits=(Edit("MEMORY.md", 1, 1, f"{after}\n"),))
    assert [change.is_safe for change in studio.read().offer(link).changes] == [is_safe]


def test_a_true_quote_on_another_subject_confirms_nothing(studio):
    confirm = Proposal("confirm", "", (studio.claim("two.md", 1),), evidence=studio.cite("Glazes are mixed"))
    assert "about something other" in studio.offer(confirm).refused[0].reason


@pytest.mark.parametrize(
    ("note", "is_written"),
    [
        ("- Never mix glazes on the north bench.", False),
        ("- mix glazes on the north bench only in winter.", False),
        ("- mix glazes on the north bench.\n  - Condition: in winter", False),
        ("- Wear a mask. mix glazes on the\n  north bench.", True),
    ],
)
def test_a_note_is_written_only_if_a_sentence_says_it(studio, project, note, is_written):
    project.note("glaze.md", f"{note}\n")
    changes = studio.read().offer(studio.add("mix glazes on the north bench.", by_model=True))
    assert len(changes.changes) == (0 if is_written else 1)
    assert [left.reason for left in changes.left_out] == (["already in the notes"] if is_written else [])


def test_every_proposal_is_accounted_for(studio):
    glaze = studio.add("Glazes are mixed on the north bench.")
    idle = Proposal("link", "Idle", edits=(Edit("MEMORY.md", 3, 3, "- [One](one.md)\n"),))
    changes = studio.offer(glaze, glaze, idle, studio.add("Glazes are bought.", quote="never said"))
    assert (len(changes.changes), len(changes.refused)) == (1, 1)
    assert [left.reason for left in changes.left_out] == ["covered by another change", "already in the notes"]


def test_a_rewording_is_held_to_the_users_patterns(studio, project):
    studio.set_patterns(r"KILN-\d+")
    studio.store_two_notes()
    before = project.files()
    with pytest.raises(BadInput, match="holds a secret"):
        studio.accept(1, texts={1: "Glazes for KILN-42 are mixed indoors."})
    assert project.files() == before


def test_a_pattern_added_after_the_dream_holds_too(studio):
    studio.store_two_notes()
    studio.set_patterns("north bench")
    with pytest.raises(BadInput, match="`redact` patterns"):
        studio.accept(1)
    assert studio.accept(2) == ([2], [])


def test_no_file_name_is_made_into_a_secret(studio):
    studio.set_patterns(r"kiln-\d+")
    [change] = studio.read().offer(studio.add("Order KILN 42 is late.", "Order KILN 42")).changes
    assert change.path == "note.md"


def test_no_part_of_a_change_or_a_refusal_holds_what_a_pattern_matches(studio):
    # The session was imported before the pattern was set.
    record = replace(studio.record, secret_patterns=(r"KILN \d+",))
    late = replace(studio.add("An order is late.", "at night. Order KILN 42 is late"), summary="On KILN 42")
    changes = ChangeList(record, (), max_new_notes=12)
    changes.offer([late, late, replace(late, title="KILN\n42"), studio.add("Late.", "KILN 42 came")])
    assert (len(changes.changes), len(changes.left_out), len(changes.refused)) == (1, 1, 2)
    assert "KILN 42" not in repr([changes.changes, changes.left_out, changes.refused])


def test_a_notes_correction_takes_the_place_of_one_for_its_index_line(studio, project):
    project.note("MEMORY.md", "- [South bench](glaze.md) — glazes are mixed on the south bench\n")
    project.note("glaze.md", "- Glazes are mixed on the south bench.\n")
    studio.read()
    correction = replace(studio.add("Glazes are mixed on the north bench."), action="correct")
    changes = studio.offer(
        replace(correction, targets=(studio.claim("MEMORY.md"),)),
        replace(correction, targets=(studio.claim("glaze.md"),)),
    )
    [change] = changes.changes
    assert change.edits[1].text == "- [North bench](glaze.md) — glazes are mixed on the north bench\n"
    assert [left.reason for left in changes.left_out] == ["covered by another change"]


def test_a_remembered_claim_is_written_whole_or_not_at_all(studio, project, database, monkeypatch):
    before = project.files()
    before_write(monkeypatch, 2, fail)
    claim = studio.add("Glazes are mixed on the north bench.")
    with pytest.raises(DreamwellError, match="disk failed"):
        remember(database, get_store(database, studio.dream.store), claim, ["Glazes are mixed"], "agent")
    assert project.files() == before
