"""The gate: the one place that decides whether a proposal may become a change.

It proves where words came from, not that they mean what the claim says. `evidence` looks the quotes up.
`meaning` has the rules for a proposal that says something, with `dating` and `public`, and `structure` for
one that only rearranges.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from dreamwell.dream.edits import touched
from dreamwell.dream.gate.evidence import CheckedEvidence, confirming, look_up, with_repeated_questions
from dreamwell.dream.gate.labelling import with_plain_labels
from dreamwell.dream.gate.meaning import COPIED, bears_on, meaning_faults
from dreamwell.dream.gate.public import as_their_word
from dreamwell.dream.gate.structure import structure_faults
from dreamwell.dream.proposal import CHECKOUT, STRUCTURAL, Edit, Evidence, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.errors import BadInput
from dreamwell.notes.paths import check_path
from dreamwell.redaction import find_secrets, redact
from dreamwell.text import squeeze, unspaced

__all__ = ["COPIED", "Passed", "bears_on", "check", "without_secrets"]

_REDACTED = re.compile(r"\[redacted [^\]]{1,80}\]")


@dataclass(frozen=True)
class Passed:
    """A proposal in which the gate found no fault."""

    proposal: Proposal
    """With each quote's origin and time as the archive has them."""
    support: frozenset[str]
    """The independent sessions behind it."""
    earlier: tuple["Passed", ...] = ()
    """One for each of `proposal.earlier`."""


def check(record: Record, proposals: Sequence[Proposal]) -> list[Passed | Refused]:
    """Return a decision on each proposal, in order."""
    every = [*proposals, *chain.from_iterable(proposal.earlier for proposal in proposals)]
    found = look_up(record, chain.from_iterable(proposal.evidence for proposal in every))
    decisions = []
    for proposal in proposals:
        decision = _decide(record, proposal, [found[cited] for cited in proposal.evidence])
        if isinstance(decision, Passed) and proposal.earlier:
            decision = _with_earlier(record, decision, found)
        decisions.append(decision)
    return decisions


def without_secrets(evidence: Evidence, patterns: Sequence[str]) -> Evidence:
    """Cut a quote down to its longest part that no pattern matches, so that it is still word for word.

    The archive can hold what a pattern matches, if the pattern was added after the import.
    """
    if not patterns:
        return evidence
    redacted = redact(evidence.quote, patterns)
    if redacted == evidence.quote:
        return evidence
    return replace(evidence, quote=max(_REDACTED.split(redacted), key=len).strip())


def _with_earlier(
    record: Record, passed: Passed, found: Mapping[Evidence, CheckedEvidence | str]
) -> Passed | Refused:
    """Return the decision on a fact with those that it closes, each of which must pass by itself."""
    earlier = []
    for old in passed.proposal.earlier:
        decision = _decide(record, replace(old, targets=()), [found[cited] for cited in old.evidence])
        if isinstance(decision, Refused):
            return Refused(passed.proposal.summary, f"of the fact that it replaces, {decision.reason}")
        earlier.append(replace(decision, proposal=replace(decision.proposal, targets=old.targets)))
    proposal = replace(passed.proposal, earlier=tuple(old.proposal for old in earlier))
    return replace(passed, proposal=proposal, earlier=tuple(earlier))


def _decide(record: Record, proposal: Proposal, found: list[CheckedEvidence | str]) -> Passed | Refused:
    """Return the decision on one proposal. `found` is what `look_up` gave for each of its quotes."""
    patterns = record.secret_patterns
    summary = redact(proposal.summary, patterns)
    faults = [source for source in found if isinstance(source, str)]
    sources = [source for source in found if isinstance(source, CheckedEvidence)]
    sources = [source for source in sources if source.evidence.origin != "recalled"]
    if proposal.kind == "preference":
        sources = with_repeated_questions(sources)
    if sources or not faults:
        faults += _faults(record, proposal, sources)
    if faults:
        return Refused(summary, reason=redact("; ".join(dict.fromkeys(faults)), patterns))

    if proposal.action == "link" and not _bears_out_targets(record, proposal, sources):
        sources = []
    if record.untrusted:
        proposal = as_their_word(proposal, sources)
    evidence = dict.fromkeys(without_secrets(source.evidence, patterns) for source in sources)
    return Passed(
        proposal=replace(with_plain_labels(record, proposal), summary=summary, evidence=tuple(evidence)),
        support=frozenset(source.independence for source in confirming(sources) or sources) - {CHECKOUT},
    )


def _faults(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> list[str]:
    """Return the reasons to refuse a proposal. For one with words it is all, to be mended at once."""
    if faults := [*_place_faults(record, proposal), *_secret_faults(record, proposal)]:
        return faults[:1]
    if proposal.action in STRUCTURAL:
        return list(islice(structure_faults(record, proposal), 1))
    if _follows_renames(record, proposal):
        return []
    if record.documents and proposal.edits:
        return list(islice(_page_faults(proposal, sources), 1))
    return list(meaning_faults(record, proposal, sources))


def _place_faults(record: Record, proposal: Proposal) -> Iterator[str]:
    """Yield a fault for each file that may not be written, and each claim that is not there."""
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


def _secret_faults(record: Record, proposal: Proposal) -> Iterator[str]:
    """Yield a fault for each secret in the proposal's words, its edits or the names of its new files."""
    written = [text for text in proposal.new_words if text]
    written += [cue.text for cue in proposal.cues]
    # Words are written on one line, where a pattern may match what it did not match across two.
    written += [squeeze(text) for text in written]
    written.append("\n".join(edit.text + edit.lead_in for edit in proposal.edits))
    written += sorted(touched(proposal.edits) - record.notes.keys())
    for text in dict.fromkeys(written):
        if secrets := find_secrets(text, record.secret_patterns):
            yield f"its text holds a secret ({secrets[0]})"


def _follows_renames(record: Record, proposal: Proposal) -> bool:
    """Return whether each of a correction's edits is a line just as the checkout's renames mend it."""
    if not (record.repository and proposal.action == "correct" and proposal.edits):
        return False
    mended = set()
    for path in touched(proposal.edits):
        for problem in record.repository.problems.get(path, ()):
            if problem.mended is not None:
                mended.add(Edit(path, problem.line, problem.line, f"{problem.mended}\n"))
    return mended.issuperset(proposal.edits)


def _page_faults(proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    """Yield a fault for each quote on a wiki's page that is not among its evidence.

    Code lays the page out, from words that have passed one by one.
    """
    proven = {unspaced(source.evidence.quote).replace("`", "") for source in sources}
    for edit in proposal.edits:
        for line in edit.text.split("\n"):
            if line.startswith(">") and unspaced(line[1:]).replace("`", "") not in proven:
                yield f"it quotes “{line[1:80].strip()}” without a source"


def _bears_out_targets(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> bool:
    """Return whether the claims that a link repeats in the index could be added, confirmed, on these sources.

    If not, the link keeps no evidence. A person may still accept it, and a policy may not.
    """
    if not proposal.targets:
        return False
    for target in proposal.targets:
        claim = target.claim
        stated = Proposal(
            action="add",
            summary="",
            text=claim.text,
            kind=claim.kind or "fact",
            status="confirmed",
            condition=claim.condition,
        )
        if any(_faults(record, stated, sources)) or not bears_on(claim.text, confirming(sources)):
            return False
    return True
