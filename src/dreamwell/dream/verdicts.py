"""What the record says of each claim, from one dream to the next.

A report holds every verdict that stands, those of earlier dreams among them. So the last report that read
a note is all that has to be looked at, and `forget` reaches verdicts as it reaches the rest of a report.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from dreamwell.database.connection import Database
from dreamwell.dream.inputs import original_notes
from dreamwell.dream.journal import decided_changes, list_dreams, load_dream
from dreamwell.dream.proposal import STRUCTURAL, Evidence, Proposal, Target, Verdict
from dreamwell.dream.record import Record
from dreamwell.dream.report import Audit, Change, Dream
from dreamwell.notes.claims import Claim
from dreamwell.notes.folder import is_absolute
from dreamwell.notes.note import Note
from dreamwell.text import squeeze

_QUOTES = 6
_DREAMS_LOOKED_AT = 50
"""How far back the last reading of an instruction file is looked for."""
_WEIGHTS = {"used": 0, "supported": 1, "doubted": 2, "contradicted": 3}


class PastDreams:
    """What a store's dreams have made of its claims. A claim is known by its words, since lines move."""

    def __init__(
        self, database: Database, store_id: str, notes: Mapping[str, Note], before: float = float("inf")
    ) -> None:
        """`notes` are the store's as they are now, which need not be parsed again if they are unchanged."""
        self._database, self._store_id, self._notes = database, store_id, notes
        finished = [
            entry for entry in list_dreams(database, store_id) if entry.status in ("completed", "partial")
        ]
        self._ids = [entry.id for entry in finished if entry.created < before][:_DREAMS_LOOKED_AT]
        self._dreams: dict[str, Dream] = {}
        self._claims: dict[str, dict[str, list[Claim]]] = {}
        self._verdicts: dict[str, dict[tuple[str, int], Verdict]] = {}

    @property
    def latest(self) -> Dream | None:
        return next(self._newest_first(), None)

    def last_to_read(self, target: Target) -> Dream | None:
        """Return the last dream that read the claim's note, if the claim was in it then."""
        return self._last_with(target.path) if self._as_it_was(target) else None

    def verdict_on(self, target: Target) -> Verdict | None:
        """Return the verdict that stands on a claim. A model's goes once its change has been rejected."""
        dream, claim = self._last_with(target.path), self._as_it_was(target)
        if dream is None or claim is None:
            return None
        if dream.id not in self._verdicts:
            self._verdicts[dream.id] = {(found.path, found.line): found for found in dream.verdicts}
        verdict = self._verdicts[dream.id].get((target.path, claim.start))
        if verdict is None or (verdict.by_model and self._is_rejected(target, verdict)):
            return None
        if not verdict.found and verdict.result == "supported":
            # Reports from before `used` was told apart call a mere use support.
            is_stated = any(cited.origin == "user" for cited in verdict.evidence)
            verdict = verdict if is_stated else replace(verdict, result="used")
        return replace(verdict, found=verdict.found or dream.created)

    def judged(self) -> list[Target]:
        """Return the claims of the store's own notes on which the last dream had a verdict."""
        places = {(verdict.path, verdict.line) for verdict in self.latest.verdicts} if self.latest else set()
        targets = []
        for path in sorted({path for path, _ in places if not is_absolute(path)}):
            targets += [
                Target(path, claim) for claim in self._claims_then(path) if (path, claim.start) in places
            ]
        return targets

    def _claims_then(self, path: str) -> Sequence[Claim]:
        dream = self._last_with(path)
        if dream is None:
            return ()
        if path in self._notes and self._notes[path].hash == dream.inputs.notes[path]:
            return self._notes[path].claims
        return original_notes(self._database, dream, [path])[path].claims

    def _newest_first(self) -> Iterator[Dream]:
        for dream_id in self._ids:
            if dream_id not in self._dreams:
                self._dreams[dream_id] = load_dream(self._database, dream_id)
            yield self._dreams[dream_id]

    def _last_with(self, path: str) -> Dream | None:
        for dream in self._newest_first():
            if dream.audit == Audit() and dream.inputs.notes:
                # A promotion and a wiki's build are stored as dreams, and check no claim.
                continue
            if path in dream.inputs.notes:
                return dream
            if not is_absolute(path):
                # Every dream reads all of the store's own notes.
                break
        return None

    def _as_it_was(self, target: Target) -> Claim | None:
        """Return the claim as the last dream found it. Headings tell apart claims in the same words."""
        if target.path not in self._claims:
            self._claims[target.path] = defaultdict(list)
            for claim in self._claims_then(target.path):
                self._claims[target.path][squeeze(claim.text)].append(claim)
        alike = self._claims[target.path].get(squeeze(target.claim.text), [])
        if len(alike) > 1:
            alike = [claim for claim in alike if claim.heading == target.claim.heading]
        return alike[0] if alike else None

    def _is_rejected(self, target: Target, verdict: Verdict) -> bool:
        return any(
            is_about(change, target) and verdict.evidence[0] in change.evidence for change in self.rejected
        )

    @cached_property
    def rejected(self) -> list[Change]:
        return [decided.change for decided in decided_changes(self._database, self._store_id, "rejected")]


def is_about(change: Change, target: Target) -> bool:
    """Return whether a change concerns a claim with these words in this note."""
    words = squeeze(target.claim.text)
    return any(
        own.path == target.path and squeeze(own.claim.text) == words for own in change.proposal.targets
    )


def verdicts_from(
    proposal: Proposal, evidence: Sequence[Evidence], targets: Iterable[Target]
) -> list[Verdict]:
    """Return what a proposal with this evidence says of these claims, which may be nothing."""
    says_nothing = proposal.is_misquoted or proposal.closes or proposal.reason == "passing state"
    if says_nothing or not evidence or proposal.action in (*STRUCTURAL, "add", "cue"):
        return []
    return [
        Verdict(
            path=target.path,
            line=target.claim.start,
            result="supported" if proposal.action == "confirm" else "contradicted",
            evidence=tuple(evidence),
            is_partial=proposal.narrows or proposal.was_too_general,
            by_model=proposal.by_model,
        )
        for target in targets
    ]


def standing_verdicts(
    database: Database, record: Record, dream: Dream, by_rules: Sequence[Verdict], passed: Sequence[Verdict]
) -> tuple[Verdict, ...]:
    """Return one verdict for each claim that this dream or an earlier one found anything about.

    Among those `by_rules` the gravest counts. Those whose proposals have `passed` the gate outweigh them.
    """
    verdicts: dict[tuple[str, int], Verdict] = {}
    for verdict in [*sorted(by_rules, key=lambda verdict: _WEIGHTS[verdict.result]), *passed]:
        verdicts[verdict.path, verdict.line] = _as_stored(verdict, record, dream)
    past = PastDreams(database, dream.store, record.notes, before=dream.created)
    for target, old in _earlier(past, record).items():
        place = (target.path, target.claim.start)
        if not _is_looked_at_again(old, target, record) and not _is_answered(old, verdicts.get(place)):
            verdicts[place] = replace(old, path=target.path, line=target.claim.start)
    current = {(target.path, target.claim.start) for target in record.claims}
    return tuple(verdict for place, verdict in verdicts.items() if place in current)


def audit_of(record: Record, verdicts: Sequence[Verdict]) -> Audit:
    """Count the claims by what was found. Neither a doubt nor a use is evidence."""
    results = [verdict.result for verdict in verdicts]
    supported, contradicted = results.count("supported"), results.count("contradicted")
    return Audit(
        supported=supported,
        contradicted=contradicted,
        without_evidence=len(record.claims) - supported - contradicted,
        used=results.count("used"),
    )


def _as_stored(verdict: Verdict, record: Record, dream: Dream) -> Verdict:
    """Return the verdict with its date, its count of sessions, and only its first quotes."""
    cited = {evidence.session for evidence in verdict.evidence}
    families = {record.families[session] for session in cited if session in record.families}
    is_only_read = all(evidence.origin == "content" for evidence in verdict.evidence)
    if verdict.result == "contradicted" and is_only_read and not verdict.by_model:
        # That a claim was copied from a page does not show it to be false.
        verdict = replace(verdict, result="doubted")
    newest = max(verdict.evidence, key=lambda evidence: evidence.time or 0, default=None)
    quotes = dict.fromkeys([*verdict.evidence[: _QUOTES - 1], *filter(None, [newest])])
    return replace(verdict, evidence=tuple(quotes), sessions=len(families), found=dream.created)


def _earlier(past: PastDreams, record: Record) -> Mapping[Target, Verdict]:
    """Return the earlier verdicts on the record's claims, on those too that have moved to another note."""
    if past.latest is None:
        return {}
    here = {(target.path, squeeze(target.claim.text)) for target in record.claims}
    gone = {
        squeeze(old.claim.text): old
        for old in past.judged()
        if (old.path, squeeze(old.claim.text)) not in here
    }
    found = {}
    for target in record.claims:
        former = target if past.last_to_read(target) else gone.get(squeeze(target.claim.text))
        if former and (verdict := past.verdict_on(former)):
            found[target] = verdict
    return found


def _is_looked_at_again(old: Verdict, target: Target, record: Record) -> bool:
    """Return whether this dream has had all of an earlier verdict's evidence before it, and so knows better.

    Rules find the same again while it holds, except in a claim that is marked as disputed by now. A model
    reads a session only once.
    """
    in_checkout = [cited for cited in old.evidence if cited.is_of_checkout]
    if in_checkout and record.repository is None:
        return False
    if record.repository and not all(map(record.repository.look_up, in_checkout)):
        return True
    if old.by_model or (target.claim.status == "disputed" and old.result in ("contradicted", "doubted")):
        return False
    return all(cited.is_of_checkout or cited.session in record.families for cited in old.evidence)


def _is_answered(old: Verdict, new: Verdict | None) -> bool:
    """Return whether a new verdict takes an earlier one's place. No use or doubt ends a contradiction."""
    if new is None or (new.result == "used" and old.result != "used"):
        return False
    if new.result == "doubted" and old.result == "contradicted":
        return False
    return (old.result == "used" and new.result != "used") or _when(new) >= _when(old)


def _when(verdict: Verdict) -> float:
    """Return when the newest of a verdict's evidence came about. The checkout's is of its dream's day."""
    if any(cited.is_of_checkout for cited in verdict.evidence):
        return verdict.found
    return max((cited.time or 0 for cited in verdict.evidence), default=0)
