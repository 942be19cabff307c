"""Why each claim of a note is believed, or is not. No standing says more than code has seen."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from dreamwell.database.connection import Database
from dreamwell.dream.gate.citations import CheckedCitation, check_citations
from dreamwell.dream.gate.meaning import bearing_out
from dreamwell.dream.inputs import open_record
from dreamwell.dream.journal import Decided, decided_changes
from dreamwell.dream.lifecycle import new_dream
from dreamwell.dream.pointers import entry_behind
from dreamwell.dream.proposal import Evidence, Target, Verdict
from dreamwell.dream.record import Record
from dreamwell.dream.report import Change, Dream, Inputs, Options
from dreamwell.dream.verdicts import PastDreams, is_about
from dreamwell.notes.catalog import Store
from dreamwell.notes.claims import Citation, Claim
from dreamwell.notes.note import Note
from dreamwell.sessions.archive import list_sessions
from dreamwell.text import squeeze

Standing = Literal[
    "quote not found",
    "contradicted",
    "contradicted in part",
    "disputed",
    "in doubt",
    "confirmed",
    "supported",
    "supported in part",
    "corrected",
    "unconfirmed",
    "marked confirmed",
    "cannot be checked here",
    "used",
    "replaced",
    "over",
    "retired",
    "no evidence",
    "not checked yet",
]
_OPENING = 40


@dataclass(frozen=True)
class Account:
    """All that is known for and against one claim."""

    claim: Claim
    subject: Target
    """The claim itself or, for a line of an index, the entry that it stands for. The rest is about this."""
    standing: Standing
    verdict: Verdict | None
    citations: tuple[CheckedCitation, ...]
    """Those that the note gives."""
    is_borne_out: bool
    """Its own quotes are in their sessions, and would confirm it."""
    written_by: Decided | None
    """The accepted change that gave it these words, or its status."""
    read_by: Dream | None
    """The last dream that read it in these words."""
    change: Change | None
    """What `read_by` proposed for it, or else an exception to it that was accepted earlier."""

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        """The quotes behind its standing, all of which code has looked up."""
        if self.standing == "used" and self.verdict:
            return self.verdict.evidence
        by_change = self.written_by.change.evidence if self.written_by else ()
        if self.verdict and self.verdict.result in ("contradicted", "doubted"):
            return self.verdict.evidence
        if self.written_by and self.written_by.change.action == "dispute":
            return () if self.written_by.change.proposal.is_misquoted else by_change
        found = [result.source.evidence for result in self.citations if result.source]
        if self.verdict and self.verdict.result == "supported":
            found += self.verdict.evidence
        by_place: dict[tuple[str, int], Evidence] = {}
        for cited in (*by_change, *found):
            by_place.setdefault((cited.session, cited.line), cited)
        return tuple(by_place.values())


class Accounts:
    """Gives the accounts of a store's notes as they are now. A note's quotes are looked up on the spot."""

    def __init__(self, database: Database, store: Store, notes: Mapping[str, Note]) -> None:
        sessions = {session.id: session.events for session in list_sessions(database, store.id)}
        reading = new_dream(store.id, Options(), Inputs(sessions=sessions))
        self.record: Record = open_record(database, store, reading, dict(notes))
        self.past = PastDreams(database, store.id, notes)
        self.accepted = decided_changes(database, store.id, "accepted")
        self._wrote: dict[tuple[str, str], list[Decided]] = defaultdict(list)
        for decided in reversed(self.accepted):
            for place in _lines_written(decided.change):
                self._wrote[place].append(decided)

    def of(self, path: str) -> list[Account]:
        """Return an account of each claim of a note, in order."""
        lines = [Target(path, claim) for claim in self.record.notes[path].claims]
        subjects = [self._subject(line) for line in lines]
        checked = check_citations(self.record, [subject.claim for subject in subjects])
        return [
            self._account(line.claim, subject, checked) for line, subject in zip(lines, subjects, strict=True)
        ]

    def _subject(self, line: Target) -> Target:
        """Return the entry that a line stands for, unless something speaks against the line itself."""
        verdict = self.past.verdict_on(line)
        entry = None if line.claim.evidence else entry_behind(line, self.record.notes)
        if entry is None:
            return line
        is_marked_apart = line.claim.status and line.claim.status != entry.claim.status
        return line if is_marked_apart or (verdict and verdict.result == "contradicted") else entry

    def _account(self, claim: Claim, subject: Target, checked: Mapping[Citation, CheckedCitation]) -> Account:
        citations = tuple(checked[citation] for citation in dict.fromkeys(subject.claim.evidence))
        sources = [result.source for result in citations if result.source]
        read_by = self.past.last_to_read(subject)
        account = Account(
            claim=claim,
            subject=subject,
            standing="not checked yet",
            verdict=self.past.verdict_on(subject),
            citations=citations,
            is_borne_out=bool(bearing_out(self.record, subject.claim, sources)),
            written_by=self._writer(subject),
            read_by=read_by,
            change=self._change(subject, read_by),
        )
        return replace(account, standing=_standing(account, self.record))

    def _writer(self, target: Target) -> Decided | None:
        """Return the last accepted change that wrote the claim's words. A correction may be of one line."""
        claim = target.claim
        lines = self.record.notes[target.path].lines[claim.text_start - 1 : claim.text_end]
        texts = [squeeze(line) for line in lines if line.strip()]
        writers = [self._wrote.get((target.path, text), []) for text in texts]
        candidates = list(self._wrote.get((target.path, squeeze(claim.text)), []))
        for own in writers:
            for decided in own:
                is_whole = all(any(decided is other for other in others) for others in writers)
                if is_whole or (decided.change.action == "correct" and not decided.change.proposal.text):
                    candidates.append(decided)
        meant = [decided for decided in candidates if _is_meant(decided.change, target)]
        return max(meant, key=lambda decided: decided.time, default=None)

    def _change(self, target: Target, read_by: Dream | None) -> Change | None:
        proposed = [change for change in read_by.changes if change.status] if read_by else []
        narrowing = [decided.change for decided in self.accepted if decided.change.proposal.narrows]
        return next((change for change in (*proposed, *narrowing) if is_about(change, target)), None)


def _lines_written(change: Change) -> set[tuple[str, str]]:
    """Return the path and the words of each line that a change wrote on the strength of its evidence."""
    if not change.evidence or change.action not in ("add", "correct", "confirm", "dispute"):
        return set()
    texts = [(placement.path, placement.text) for placement in change.placements]
    if change.is_in_notes:
        texts += [(edit.path, edit.text) for edit in change.edits]
    written: set[tuple[str, str]] = set()
    for path, text in texts:
        written.update((path, squeeze(line)) for line in text.split("\n") if line.strip())
    return written


def _is_meant(change: Change, target: Target) -> bool:
    """Whether a change's evidence is for this claim, and not for another that it wrote or closed with it."""
    proposal = change.proposal
    if change.action != "add" and not proposal.closes:
        return True
    words, text = squeeze(proposal.text), squeeze(target.claim.text)
    return (
        words[:_OPENING] in text or text in words or (proposal.is_skill and text == squeeze(proposal.title))
    )


def _standing(account: Account, record: Record) -> Standing:
    """Return the one thing to say of a claim. What speaks against it comes before what it says of itself."""
    claim = account.subject.claim
    if record.has_ended(claim):
        return "replaced" if claim.status == "retired" else "over"
    if claim.status == "retired" and not claim.until:
        return "retired"
    if objection := _objection(account):
        return objection
    if claim.status == "unconfirmed":
        return "unconfirmed"
    if support := _support(account):
        is_whole = support in ("supported", "corrected")
        return "confirmed" if is_whole and claim.status == "confirmed" else support
    if _are_out_of_reach(account.citations):
        return "cannot be checked here"
    if claim.status == "confirmed":
        return "marked confirmed"
    if account.verdict:
        return "used"
    return "no evidence" if account.read_by else "not checked yet"


def _objection(account: Account) -> Standing | None:
    """Return the gravest thing that speaks against a claim, if anything does."""
    verdict = account.verdict
    if account.subject.claim.status == "disputed":
        return "disputed"
    if verdict and verdict.result == "contradicted":
        return "contradicted in part" if verdict.is_partial else "contradicted"
    if any(result.is_wrong for result in account.citations):
        return "quote not found"
    return "in doubt" if verdict and verdict.result == "doubted" else None


def _support(account: Account) -> Standing | None:
    """Return how far checked evidence speaks for a claim, if any does."""
    verdict = account.verdict if account.verdict and account.verdict.result == "supported" else None
    change = account.written_by.change if account.written_by else None
    if account.is_borne_out or (verdict and not verdict.is_partial):
        return "supported"
    if change and change.status == "confirmed":
        is_mended = change.action == "correct" and not (change.proposal.narrows or change.proposal.closes)
        return "corrected" if is_mended else "supported"
    if verdict:
        return "supported in part"
    return "unconfirmed" if change and change.status == "unconfirmed" else None


def _are_out_of_reach(citations: Sequence[CheckedCitation]) -> bool:
    return bool(citations) and all(result.state in ("no session", "obscured") for result in citations)
