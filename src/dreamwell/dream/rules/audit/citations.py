"""Claims held against the sessions that they cite."""

from collections.abc import Collection

from dreamwell.dream.gate.citations import CheckedCitation, check_citations, is_misquoted
from dreamwell.dream.gate.meaning import bearing_out
from dreamwell.dream.pointers import entry_behind
from dreamwell.dream.proposal import Findings, Lead, Proposal, Target, Verdict
from dreamwell.dream.record import Record
from dreamwell.notes.labels import language_of
from dreamwell.text import clip

_REASONS = {"en": "the session that it cites does not hold its quote", "zh": "所引会话中没有这段引文"}


def propose(record: Record, ruled_on: Collection[Target]) -> Findings:
    """Return a dispute of each confirmed claim whose quotes are all missing, and a lead for any other such.

    A claim that its quotes bear out is supported. Those in `ruled_on` have other evidence, which decides.
    """
    targets = [target for target in record.claims if target.claim.evidence]
    targets = [target for target in targets if target.claim.status in (None, "confirmed")]
    checked = check_citations(record, [target.claim for target in targets])
    proposals, leads, verdicts = [], [], []
    for target in targets:
        claim = target.claim
        own = [checked[citation] for citation in claim.evidence]
        if evidence := bearing_out(record, claim, [result.source for result in own if result.source]):
            verdicts.append(Verdict(target.path, claim.start, "supported", evidence))
        wrong = [result for result in own if result.is_wrong]
        if not wrong:
            continue
        can_be_marked = claim.status == "confirmed" and not claim.generated and claim.shape != "code"
        if can_be_marked and wrong[0].nearest and target not in ruled_on and is_misquoted(record, claim):
            proposals.append(_dispute(record, target, wrong))
        else:
            place = f"“{clip(claim.text, 70)}” ({target.path}:{claim.start})"
            leads.append(Lead(f"{place} gives a quote that was not found: {_not_said(wrong[0])}"))
    return Findings(proposals=tuple(proposals), leads=tuple(leads), verdicts=tuple(verdicts))


def _dispute(record: Record, target: Target, wrong: list[CheckedCitation]) -> Proposal:
    """Return the dispute of a claim and its lines in the index. It cites what the session does say there."""
    index_lines = [line for line in record.claims if line.path == record.index and not line.claim.generated]
    repeats = [line for line in index_lines if entry_behind(line, record.notes) == target]
    return Proposal(
        "dispute",
        f"Dispute “{clip(target.claim.text, 70)}”: {_not_said(wrong[0])}",
        targets=(target, *repeats),
        status="disputed",
        counterexample=_REASONS[language_of(target.claim.text)],
        evidence=tuple(result.nearest for result in wrong if result.nearest),
        is_misquoted=True,
    )


def _not_said(result: CheckedCitation) -> str:
    citation = result.citation
    return f"session {citation.session} does not say “{clip(citation.quote, 80)}”"
