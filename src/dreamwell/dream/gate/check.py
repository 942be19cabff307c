"""The gate: the one place that decides whether a proposal may become a change.

It proves where words came from, not that they mean what the claim says.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dreamwell.dream.edits import touched
from dreamwell.dream.gate.evidence import CheckedEvidence, cited_time, look_up
from dreamwell.dream.gate.structure import structure_faults
from dreamwell.dream.proposal import STRUCTURAL, Evidence, Proposal
from dreamwell.dream.prose import wording
from dreamwell.dream.prose.literals import code_spans, literals, missing
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.errors import BadInput
from dreamwell.notes.paths import check_path
from dreamwell.redaction import find_secrets, redact
from dreamwell.search.tokens import terms
from dreamwell.text import squeeze, unspaced

__all__ = ["COPIED", "STRUCTURAL", "Passed", "bears_on", "check", "without_secrets"]

COPIED = 0.6
"""The share of a claim's words that fetched content must hold, to be taken for its source."""
_BORNE_OUT = 0.3
"""The share of a claim's words that must be in its evidence, or else any true quote would confirm it."""
_REDACTED = re.compile(r"\[redacted [^\]]{1,80}\]")


@dataclass(frozen=True)
class Passed:
    proposal: Proposal
    """With each quote's origin and time as the archive has them."""
    support: frozenset[str]
    """The independent sessions behind it."""


def check(record: Record, proposals: Sequence[Proposal]) -> list[Passed | Refused]:
    """A decision on each proposal, in order."""
    found = look_up(record, (evidence for proposal in proposals for evidence in proposal.evidence))
    return [
        _decide(record, proposal, [found[cited] for cited in proposal.evidence]) for proposal in proposals
    ]


def bears_on(text: str, sources: Sequence[CheckedEvidence]) -> bool:
    """Whether the sources are about this text: they hold its commands, or a fair share of its words."""
    if (spans := code_spans(text)) and not missing(spans, [source.text for source in sources]):
        return True
    words = set(terms(text))
    return len(words & _terms(sources)) >= _BORNE_OUT * len(words)


def _decide(record: Record, proposal: Proposal, found: list[CheckedEvidence | str]) -> Passed | Refused:
    patterns = record.secret_patterns
    summary = redact(proposal.summary, patterns)
    sources = [
        item for item in found if isinstance(item, CheckedEvidence) and item.evidence.origin != "recalled"
    ]
    not_found = next((item for item in found if isinstance(item, str)), None)
    if reason := not_found or next(_faults(record, proposal, sources), None):
        return Refused(summary, redact(reason, patterns))
    if proposal.action == "link" and not _bears_out_targets(record, proposal, sources):
        sources = []
    counted = [source for source in sources if source.confirms] or sources
    evidence = dict.fromkeys(without_secrets(source.evidence, patterns) for source in sources)
    return Passed(
        proposal=replace(proposal, summary=summary, evidence=tuple(evidence)),
        support=frozenset(source.independence for source in counted),
    )


def without_secrets(evidence: Evidence, patterns: Sequence[str]) -> Evidence:
    """Cut a quote down to its longest part that no pattern matches, so that it is still word for word.

    The archive can hold what a pattern matches, if the pattern was added after the import.
    """
    if not patterns or (redacted := redact(evidence.quote, patterns)) == evidence.quote:
        return evidence
    return replace(evidence, quote=max(_REDACTED.split(redacted), key=len).strip())


def _bears_out_targets(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> bool:
    """Whether the claims that a link repeats in the index could be added, confirmed, on these sources.

    If not, the link keeps no evidence. A person may still accept it, and a policy may not.
    """
    if not proposal.targets:
        return False
    confirming = [source for source in sources if source.confirms]
    for claim in (target.claim for target in proposal.targets):
        stated = Proposal(
            action="add",
            summary="",
            text=claim.text,
            kind=claim.kind or "fact",
            status="confirmed",
            condition=claim.condition,
        )
        if any(_faults(record, stated, sources)) or not bears_on(claim.text, confirming):
            return False
    return True


def _faults(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    yield from _place_faults(record, proposal)
    if record.documents and proposal.edits and proposal.action not in STRUCTURAL:
        yield from _page_faults(proposal, sources)
        return
    if proposal.action in STRUCTURAL:
        yield from structure_faults(record, proposal)
        return
    if proposal.edits:
        yield "a change of meaning gives words, not edits"
    if proposal.action in ("add", "correct") and not proposal.text.strip():
        yield "it has no text"
    if proposal.action != "add" and not proposal.targets:
        yield "it names no claim"
    if proposal.action == "retire":
        yield from _retirement_faults(proposal, sources)
    elif not sources:
        yield "recalled memory supports nothing" if proposal.evidence else "it cites no evidence"
    if proposal.action in ("correct", "dispute", "retire", "confirm") and sources:
        yield from _revision_faults(record, proposal, sources)
    if proposal.action in ("add", "correct", "confirm"):
        yield from _trust_faults(record, proposal, sources)
    if proposal.action == "confirm":
        yield from _confirmation_faults(proposal, sources)
    yield from _literal_faults(proposal, sources)


def _place_faults(record: Record, proposal: Proposal) -> Iterator[str]:
    for path in {target.path for target in proposal.targets} | touched(proposal.edits):
        if path in record.read_only:
            yield f"{path} cannot be written"
        elif path not in record.notes:
            try:
                if not check_path(path).endswith(".md"):
                    yield f"{path} is not a Markdown file"
            except BadInput as error:
                yield str(error)
    for target in proposal.targets:
        if target not in record.known_claims:
            yield f"{target.path} has no such claim"
    # Words are written on one line, where a pattern may match what it did not match across two.
    parts = [part for part in _worded_parts(proposal) if part]
    written = [*parts, *map(squeeze, parts), "\n".join(edit.text + edit.lead_in for edit in proposal.edits)]
    written += sorted(touched(proposal.edits) - record.notes.keys())
    for text in dict.fromkeys(written):
        if secrets := find_secrets(text, record.secret_patterns):
            yield f"its text holds a secret ({secrets[0]})"


def _page_faults(proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    """Code lays a wiki's page out, from words that have passed one by one. Each quote on it is evidence."""
    proven = {unspaced(source.evidence.quote).replace("`", "") for source in sources}
    for line in (line for edit in proposal.edits for line in edit.text.split("\n")):
        if line.startswith(">") and unspaced(line[1:]).replace("`", "") not in proven:
            yield f"it quotes “{line[1:80].strip()}” without a source"


def _trust_faults(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    text = proposal.text or proposal.targets[0].claim.text
    confirming = [source for source in sources if source.confirms]
    fetched = [source for source in sources if source.evidence.origin == "content"]
    if not confirming and (proposal.status == "confirmed" or proposal.action == "confirm"):
        yield "only a user's statement or a tool's outcome confirms; this can be unconfirmed at most"
    if confirming and all(source.failed for source in confirming) and wording.reports_success(text):
        yield "it reports a success, and every outcome that it cites is a failure"
    if sources and all(source.one_off for source in sources) and _instructs(proposal, text):
        yield "a permission for one time is no standing instruction"
    if fetched and _instructs(proposal, text):
        # Citing some unrelated event as well must not launder the instruction.
        words = set(terms(text))
        own = words & _terms(confirming)
        if not confirming or len(words & _terms(fetched) - own) > max(len(own), 1):
            yield "fetched content supports a fact about that content, never an instruction or a preference"
    if record.untrusted and not any(source.evidence.origin == "tool" for source in confirming):
        said = " ".join([text, *(source.evidence.quote for source in confirming)])
        if proposal.kind not in ("fact", "preference") or wording.grants_permission(text):
            yield "in an untrusted store, a user's word makes no rule and grants nothing"
        if not wording.is_about_speaker(said):
            yield "in an untrusted store, a user's word counts only about that user"


def _revision_faults(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    claim = proposal.targets[0].claim
    outside = [source for source in sources if source.confirms]
    fetched = [source for source in sources if source.evidence.origin == "content"]
    words = set(terms(claim.text))
    if (
        proposal.action == "dispute"
        and not outside
        and len(words & _terms(fetched)) >= COPIED * len(words) > 0
    ):
        return
    if (
        claim.kind in (None, "fact")
        and not wording.is_instruction(claim.text)
        and proposal.action != "retire"
    ):
        outside += fetched
    if not outside:
        yield f"to {proposal.action} this claim takes a user's statement or a tool's outcome"
    times = [source.evidence.time for source in outside if source.evidence.time is not None]
    own = cited_time(record, claim.evidence) if proposal.action != "confirm" else None
    if own is not None and times and max(times) < own:
        yield "the evidence is older than the claim's own"
    only_users = all(source.evidence.origin != "tool" for source in outside)
    if (
        record.untrusted
        and only_users
        and (claim.kind in ("rule", "trap") or wording.grants_permission(claim.text))
    ):
        yield "in an untrusted store, a user's word changes no rule"


def _confirmation_faults(proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    confirming = [source for source in sources if source.confirms]
    for claim in (target.claim for target in proposal.targets):
        # A rule about two commands is followed in two calls, of which the last is cited.
        spans = code_spans(claim.text)
        names_a_command = len(missing(spans, [source.text for source in confirming])) < len(spans)
        if not names_a_command and not bears_on(claim.text, confirming):
            yield f"its evidence is about something other than “{claim.text[:60]}”"


def _retirement_faults(proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    if proposal.reason not in ("superseded", "passing state", "no longer fails"):
        yield "to retire takes a reason: superseded, passing state or no longer fails"
    cited = _terms(sources)
    for claim in (target.claim for target in proposal.targets):
        if proposal.reason == "passing state":
            if wording.is_instruction(claim.text) or not wording.is_passing_state(
                f"{claim.heading} {claim.text}"
            ):
                yield f"“{claim.text[:60]}” does not read as passing state"
        elif not cited & set(terms(claim.text)):
            yield f"no evidence bears on “{claim.text[:60]}”, and lack of evidence is no reason to retire"


def _literal_faults(proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    if _instructs(proposal, proposal.text):
        sources = [source for source in sources if source.evidence.origin != "content"]
    if proposal.status == "confirmed":
        sources = [source for source in sources if source.evidence.origin != "assistant"]
    known = [source.text for source in sources]
    known += [f"{target.claim.heading}\n{target.claim.text}" for target in proposal.targets]
    if absent := missing(literals(_new_words(proposal)), known):
        yield f"not in the events that can support it: {', '.join(f'`{each}`' for each in absent[:5])}"


def _instructs(proposal: Proposal, text: str) -> bool:
    return proposal.kind in ("rule", "trap", "preference") or wording.is_instruction(text)


def _new_words(proposal: Proposal) -> str:
    return "\n".join(_worded_parts(proposal))


def _worded_parts(proposal: Proposal) -> list[str]:
    return [proposal.title, proposal.text, proposal.condition, proposal.counterexample]


def _terms(sources: Sequence[CheckedEvidence]) -> set[str]:
    return {term for source in sources for term in terms(source.text)}
