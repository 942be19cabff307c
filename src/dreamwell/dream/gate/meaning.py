"""The gate's checks on a proposal that says something: to add, correct, dispute, confirm or retire."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from dreamwell.dream.gate.citations import is_misquoted
from dreamwell.dream.gate.evidence import CheckedEvidence, cited_time, confirming
from dreamwell.dream.gate.public import public_faults
from dreamwell.dream.proposal import Evidence, Proposal, Reason, Target
from dreamwell.dream.prose import wording
from dreamwell.dream.prose.literals import literals, missing
from dreamwell.dream.record import Record
from dreamwell.markdown import code_spans
from dreamwell.notes.claims import Claim
from dreamwell.notes.index import PROFILE
from dreamwell.search.tokens import terms

COPIED = 0.6
"""The share of a claim's words that fetched content must hold, to be taken for its source."""
_BORNE_OUT = 0.3
"""The share of a claim's words that must be in its evidence, or else any true quote would confirm it."""


def meaning_faults(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    """Yield the reasons why these sources cannot support the proposal."""
    if fault := _shape_fault(record, proposal, sources):
        yield fault
        return
    if proposal.is_misquoted:
        yield from _misquoting_faults(record, proposal)
        return
    if proposal.action == "retire":
        yield from _retirement_faults(proposal, sources)
    if proposal.action != "add" and sources:
        yield from _revision_faults(record, proposal, sources)
    if proposal.action in ("add", "correct", "confirm"):
        yield from _trust_faults(record, proposal, sources)
    if proposal.action == "add" and not proposal.role and _is_in_plain_sight(record, proposal, sources):
        yield "the checkout shows that anyway"
    if proposal.action == "confirm":
        yield from _confirmation_faults(proposal, sources)
    if record.untrusted and sources and not _doubts_a_copy(proposal, sources):
        yield from public_faults(proposal, sources)
    yield from _literal_faults(record, proposal, sources)


def is_owners_profile(record: Record, target: Target) -> bool:
    """Return whether this is a line of a person's profile that no dream wrote, and so none may change."""
    return target.path == PROFILE and not target.claim.evidence and record.is_about_person


def bears_on(text: str, sources: Sequence[CheckedEvidence]) -> bool:
    """Return whether the sources are about this text: they hold its commands, or enough of its words."""
    spans = code_spans(text)
    if spans and not missing(spans, [source.text for source in sources]):
        return True
    words = set(terms(text))
    return len(words & _terms(sources)) >= _BORNE_OUT * len(words)


def bearing_out(record: Record, claim: Claim, sources: Sequence[CheckedEvidence]) -> tuple[Evidence, ...]:
    """Return the evidence of these sources if the gate would let them confirm the claim, or else none."""
    outside = confirming(sources)
    if not outside or not bears_on(claim.text, outside):
        return ()
    stated = Proposal("add", "", text=claim.text, kind=claim.kind or "fact", status="confirmed")
    if any(_trust_faults(record, stated, list(sources))):
        return ()
    if record.untrusted and any(public_faults(stated, sources)):
        return ()
    return tuple(source.evidence for source in outside)


def _misquoting_faults(record: Record, proposal: Proposal) -> Iterator[str]:
    """Yield a fault unless the claim's own quotes are missing, which is reason enough to dispute it."""
    if proposal.action != "dispute" or not is_misquoted(record, proposal.targets[0].claim):
        yield "the claim's own quotes are not known to be missing"
    if literals("\n".join(proposal.new_words)):
        yield "a missing quote supports no command, path or number"


def _shape_fault(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> str:
    """Return what the proposal lacks that every other check counts on, or ""."""
    if proposal.edits:
        return "a change of meaning gives words, not edits"
    if proposal.action in ("add", "correct") and not proposal.text.strip():
        return "it has no text"
    if proposal.action != "add" and not proposal.targets:
        return "it names no claim"
    if any(is_owners_profile(record, target) for target in proposal.targets):
        return f"that line of {PROFILE} is for its author to change"
    if proposal.action != "retire" and not sources:
        return "recalled memory supports nothing" if proposal.evidence else "it cites no evidence"
    return ""


def _is_in_plain_sight(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> bool:
    """Return whether a new note rests on the checkout alone, or is a fact that was only read off it."""
    if all(source.evidence.is_of_checkout for source in sources):
        return True
    took_learning = any(source.failed or source.evidence.origin == "user" for source in sources)
    if record.repository is None or proposal.kind != "fact" or took_learning:
        return False
    return record.repository.shows(proposal.text)


def _retirement_faults(proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    """Yield a fault unless each claim reads as passing state, or has evidence against it."""
    if proposal.reason not in get_args(Reason):
        yield "to retire takes a reason: superseded, passing state or no longer fails"
    cited_words = _terms(sources)
    for target in proposal.targets:
        claim = target.claim
        if proposal.reason == "passing state":
            is_transient = wording.is_passing_state(f"{claim.heading} {claim.text}")
            if not is_transient or wording.is_instruction(claim.text):
                yield f"“{claim.text[:60]}” does not read as passing state"
        elif cited_words.isdisjoint(terms(claim.text)):
            yield f"no evidence bears on “{claim.text[:60]}”, and lack of evidence is no reason to retire"


def _revision_faults(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    """Yield a fault unless the evidence comes from outside the agent, and is newer than the claim's own."""
    claim = proposal.targets[0].claim
    outside, fetched = confirming(sources), _fetched(sources)
    if _doubts_a_copy(proposal, sources):
        return
    is_fact = claim.kind in (None, "fact") and not wording.is_instruction(claim.text)
    if is_fact and proposal.action not in ("retire", "cue"):
        outside += fetched
    if not outside:
        yield f"to {proposal.action} this claim takes a user's statement or a tool's outcome"
    if proposal.action != "confirm":
        times = [source.evidence.time for source in outside if source.evidence.time is not None]
        own_time = cited_time(record, claim.evidence)
        # A change can be announced before the last word on how things were until then.
        begins_later = bool(claim.since) and proposal.since > claim.since
        if own_time is not None and times and max(times) < own_time and not begins_later:
            yield "the evidence is older than the claim's own"
    dated = replace(proposal, evidence=tuple(source.evidence for source in sources))
    # Of a chain of facts, each claim is closed by the first that names it.
    closed_before = {target for fact in proposal.earlier for target in fact.targets}
    own = [target.claim for target in proposal.targets if target not in closed_before]
    if record.is_about_person and not all(dated.may_replace(old.since, old.until) for old in own):
        yield "a plan replaces no present fact; add it as a fact of its own"


def _doubts_a_copy(proposal: Proposal, sources: list[CheckedEvidence]) -> bool:
    """Return whether it disputes a claim for being copied from a page, which is reason enough."""
    if proposal.action != "dispute" or confirming(sources):
        return False
    return _is_copied_from(proposal.targets[0].claim.text, _fetched(sources))


def _trust_faults(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    """Yield a fault for each way in which the proposal claims more than sources of this kind can show."""
    text = proposal.text or proposal.targets[0].claim.text
    outside, fetched = confirming(sources), _fetched(sources)
    if not outside and (proposal.status == "confirmed" or proposal.action == "confirm"):
        yield "only a user's statement or a tool's outcome confirms; this can be unconfirmed at most"
    if outside and all(source.failed for source in outside) and wording.reports_success(text):
        yield "it reports a success, and every outcome that it cites is a failure"
    # That a person "wants to run a marathon" is a fact, even if they decided it "today".
    is_fact_of_life = proposal.kind == "fact" and record.is_about_person
    is_for_once = bool(sources) and all(source.one_off for source in sources)
    if is_for_once and _instructs(proposal, text) and not is_fact_of_life:
        yield "a permission for one time is no standing instruction"
    if fetched and _instructs(proposal, text) and _rests_on_fetched(text, outside, fetched):
        yield "fetched content supports a fact about that content, never an instruction or a preference"


def _confirmation_faults(proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    """Yield a fault for each claim that the evidence is not about."""
    outside = confirming(sources)
    for target in proposal.targets:
        text = target.claim.text
        # A rule about two commands is followed in two calls, of which the last is cited.
        spans = code_spans(text)
        names_a_command = len(missing(spans, [source.text for source in outside])) < len(spans)
        if not names_a_command and not bears_on(text, outside):
            yield f"its evidence is about something other than “{text[:60]}”"


def _literal_faults(record: Record, proposal: Proposal, sources: list[CheckedEvidence]) -> Iterator[str]:
    """Yield a fault if a new command, path, number or date is from neither the sources nor the claim."""
    if _instructs(proposal, proposal.text) and not _is_settled_by_checkout(proposal, sources):
        sources = [source for source in sources if source.evidence.origin != "content"]
    if proposal.status == "confirmed":
        sources = [source for source in sources if source.evidence.origin != "assistant"]
    known = [source.text for source in sources]
    known += [f"{target.claim.heading}\n{target.claim.text}" for target in proposal.targets]
    words = "\n".join(proposal.new_words)
    # Rules copy their words, so only a model works a date out.
    if proposal.by_model or proposal.since or proposal.until:
        from dreamwell.dream.gate.dating import check_dates

        dates = check_dates(record, proposal, sources)
        yield from dates.faults + dates.unfounded
        words = dates.other_words
    absent = missing(literals(words), known)
    if proposal.by_model and record.is_about_person:
        absent = _with_spelled_numbers(absent, words, known)
    if absent:
        listed = ", ".join(f"`{literal}`" for literal in absent[:5])
        yield f"not in the events that can support it: {listed}"


def _with_spelled_numbers(absent: Sequence[str], words: str, known: Sequence[str]) -> list[str]:
    """Return the literals that are absent once a number is the same in digits and in words."""
    from dreamwell.dream.prose.numbers import counts_in_words, numbers_in

    given = numbers_in("\n".join(known))
    digits = set(map(str, given))
    spelled = [spelling for spelling, number in counts_in_words(words).items() if number not in given]
    return [literal for literal in absent if literal not in digits] + missing(spelled, known)


def _is_settled_by_checkout(proposal: Proposal, sources: Sequence[CheckedEvidence]) -> bool:
    """Return whether code saw that a claim is out of date, and all that is cited is the repository's.

    The name of what took its place can then come from a manifest.
    """
    is_seen = any(source.evidence.origin == "checkout" for source in sources)
    return proposal.action == "correct" and is_seen and all(one.evidence.is_of_checkout for one in sources)


def _is_copied_from(text: str, fetched: Sequence[CheckedEvidence]) -> bool:
    words = set(terms(text))
    return bool(words) and len(words & _terms(fetched)) >= COPIED * len(words)


def _rests_on_fetched(
    text: str, outside: Sequence[CheckedEvidence], fetched: Sequence[CheckedEvidence]
) -> bool:
    """Return whether the text owes more to fetched content than to a person or an outcome.

    Citing some unrelated event as well must not make a stranger's instruction acceptable.
    """
    if not outside:
        return True
    words = set(terms(text))
    from_outside = words & _terms(outside)
    only_fetched = (words & _terms(fetched)) - from_outside
    return len(only_fetched) > max(len(from_outside), 1)


def _instructs(proposal: Proposal, text: str) -> bool:
    return proposal.kind in ("rule", "trap", "preference") or wording.is_instruction(text)


def _fetched(sources: Sequence[CheckedEvidence]) -> list[CheckedEvidence]:
    return [source for source in sources if source.evidence.origin == "content"]


def _terms(sources: Sequence[CheckedEvidence]) -> set[str]:
    words = set()
    for source in sources:
        words.update(terms(source.text))
    return words
