"""Audit: hold the claims about the present against the record.

The checks each rule on the claims that they understand, and most claims get no ruling at all. This
turns rulings into proposals: the latest evidence decides, and one subject is left one current claim.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dreamwell.dream.gate.evidence import cited_time
from dreamwell.dream.proposal import Evidence, Findings, Lead, Proposal, Target, Verdict
from dreamwell.dream.prose.literals import literals, missing
from dreamwell.dream.prose.sentences import find_whole
from dreamwell.dream.prose.subjects import words
from dreamwell.dream.record import Record
from dreamwell.dream.rules.audit import (
    citations,
    commands,
    denials,
    mentions,
    planted,
    readings,
    replacements,
    values,
    versions,
)
from dreamwell.dream.rules.audit.claimed import clauses_of, present_claims, standing_claims
from dreamwell.dream.rules.audit.ruling import Ruling, Said, typed
from dreamwell.notes.labels import language_of
from dreamwell.notes.links import find_links, resolve
from dreamwell.text import clip, squeeze

_AGAINST = ("corrected", "ended", "disputed")
"""The findings that contradict a claim, the surest first."""
_MOST_QUOTES = 20


def propose(record: Record) -> Findings:
    contradicted: dict[Target, list[Ruling]] = {}
    affirmed: list[Ruling] = []
    confirmations: list[Proposal] = []
    leads: dict[str, Lead] = {}
    verdicts = []
    for target, rulings in _rulings(record).items():
        if against := _contradictions(rulings):
            contradicted[target] = against
            verdicts.append(Verdict(target.path, target.claim.start, "contradicted", _evidence(against)))
        elif doubts := _unanswered([ruling for ruling in rulings if ruling.finding == "doubted"], rulings):
            place = f"{_name(target)} ({target.path}:{target.claim.start})"
            lead = Lead(f"{place} may be out of date: {doubts[0].why}", _evidence(doubts))
            leads.setdefault(doubts[0].why, lead)
            verdicts.append(Verdict(target.path, target.claim.start, "doubted", lead.evidence))
        else:
            support = [ruling for ruling in rulings if ruling.finding in ("used", "affirmed")]
            verdicts.append(_verdict_for(target, support))
            affirmed += support
            confirmations += _confirmation(record, target, support)
    ruled_on = {*contradicted, *(ruling.target for ruling in affirmed if ruling.finding == "affirmed")}
    cited = citations.propose(record, ruled_on)
    return Findings(
        proposals=(*_revisions(record, contradicted, affirmed), *confirmations, *cited.proposals),
        leads=(*leads.values(), *cited.leads),
        verdicts=(*verdicts, *cited.verdicts),
    )


def _verdict_for(target: Target, support: Sequence[Ruling]) -> Verdict:
    """What a claim's affirmations and uses come to. That its file was staged says nothing of its words."""
    path, line = target.path, target.claim.start
    affirmed = [ruling for ruling in support if ruling.finding == "affirmed"]
    if affirmed:
        return Verdict(path, line, "supported", _evidence(affirmed), is_partial=not _cover(affirmed, target))
    names = dict.fromkeys(ruling.clause for ruling in support)
    return Verdict(path, line, "used", _evidence(support), named=tuple(names))


def _cover(affirmed: Sequence[Ruling], target: Target) -> bool:
    """Whether the clauses that were affirmed are all of the claim."""
    return words(target.claim.text) <= words(" ".join(ruling.clause for ruling in affirmed))


def _rulings(record: Record) -> dict[Target, list[Ruling]]:
    """What the checks make of each claim that they can say anything about."""
    claims = standing_claims(record)
    if not claims:
        return {}
    present = present_claims(record)
    clauses = clauses_of(record, present)
    sentences = typed(record)
    found: dict[Target, list[Ruling]] = defaultdict(list)
    for ruling in (
        *planted.check(record, claims, sentences),
        *values.check(clauses, sentences),
        *replacements.check(clauses, sentences),
        *denials.check(clauses, sentences),
        *readings.check(record, clauses),
        *commands.check(record, present),
        *versions.check(record, clauses),
        *mentions.check(clauses, sentences),
    ):
        if ruling.finding == "corrected" and _is_overtaken(record, ruling, sentences):
            ruling = replace(ruling, finding="doubted")
        found[ruling.target].append(ruling)
    return found


def _is_overtaken(record: Record, ruling: Ruling, sentences: Sequence[Said]) -> bool:
    """Whether the old value may be back: the user spoke of it since, or the agent wrote the claim since."""
    when = ruling.said[0].when
    if ruling.said[0].evidence.origin != "user":
        return False
    for sentence in reversed(sentences):
        if sentence.when <= when:
            break
        names_old = find_whole(ruling.old, sentence.text) and not find_whole(ruling.new, sentence.text)
        if names_old and (literals(ruling.old) or find_whole("back", sentence.text)):
            return True
    for trace in record.traces:
        for attempt in trace.attempts:
            call = attempt.call
            if call.act == "edit" and (call.time or 0) > when[0] and ruling.clause in call.text:
                return ruling.new not in call.text
    return False


def _contradictions(rulings: Sequence[Ruling]) -> list[Ruling]:
    """The contradictions that nothing later answers, the surest first and then the newest."""
    against = _unanswered([ruling for ruling in rulings if ruling.finding in _AGAINST], rulings)
    against.sort(key=lambda ruling: ruling.said[0].when, reverse=True)
    return sorted(against, key=lambda ruling: _AGAINST.index(ruling.finding))


def _unanswered(objections: Sequence[Ruling], rulings: Sequence[Ruling]) -> list[Ruling]:
    """Those objections after which nobody affirmed the same clause."""
    affirmed_at = {}
    for ruling in sorted(rulings, key=lambda ruling: ruling.said[0].when):
        if ruling.finding == "affirmed":
            affirmed_at[ruling.clause] = ruling.said[0].when
    return [ruling for ruling in objections if affirmed_at.get(ruling.clause, ()) < ruling.said[0].when]


def _revisions(
    record: Record, contradicted: dict[Target, list[Ruling]], affirmed: Sequence[Ruling]
) -> list[Proposal]:
    """One change for each contradicted claim, together with the index lines that repeat it."""
    if not contradicted:
        return []
    pointers = _pointers(record)
    # The index may repeat a note, so each has its own current claim on a subject.
    current = {(ruling.subject, ruling.target.path == record.index) for ruling in affirmed}
    # The last of several notes on a subject is the likeliest to be the newest, so it is the one kept.
    in_order = list(reversed(contradicted))
    in_order.sort(key=lambda target: target.path == record.index)
    done: set[Target] = set()
    proposals = []
    for target in in_order:
        rulings = contradicted[target]
        subject = (rulings[0].subject, target.path == record.index)
        is_superseded = bool(rulings[0].subject) and subject in current
        proposal = None if target in done else _revision(record, rulings, is_superseded)
        if proposal is None:
            continue
        if proposal.action == "correct":
            current.add(subject)
        repeats = [line for line in pointers[target.path] if _repeats(line, rulings[0], contradicted)]
        if proposal.action != "retire":
            proposal = replace(proposal, targets=(target, *(line for line in repeats if line not in done)))
        done.update(repeats)
        proposals.append(proposal)
    return _joined(proposals)


def _pointers(record: Record) -> dict[str, list[Target]]:
    """The lines of the index, by the note that they link to."""
    pointers = defaultdict(list)
    for target in record.claims:
        if target.path == record.index:
            for link in find_links(target.claim.text):
                pointers[resolve(link, target.path, record.notes) or ""].append(target)
    return pointers


def _repeats(pointer: Target, ruling: Ruling, contradicted: dict[Target, list[Ruling]]) -> bool:
    """Whether a line of the index, which links to the claim's note, is wrong in the same way."""
    if pointer in contradicted:
        own = contradicted[pointer][0]
        return (own.said[0], own.finding) == (ruling.said[0], ruling.finding)
    text = re.sub(r"\]\([^()]*\)", "]", pointer.claim.text)
    if ruling.finding == "corrected":
        return bool(find_whole(ruling.old, text)) and not find_whole(ruling.new, text)
    return pointer.claim.status != "disputed" and words(ruling.clause or ruling.target.claim.text) <= words(
        text
    )


def _joined(proposals: Sequence[Proposal]) -> list[Proposal]:
    """One change for all that one statement retires, and for the copies of a claim in one note."""
    joined: dict[object, Proposal] = {}
    for proposal in proposals:
        first = proposal.targets[0]
        key = proposal.evidence if proposal.action == "retire" else (first.path, first.claim.text)
        earlier = joined.get(key)
        joined[key] = replace(earlier, targets=earlier.targets + proposal.targets) if earlier else proposal
    return list(joined.values())


def _revision(record: Record, rulings: Sequence[Ruling], is_superseded: bool) -> Proposal | None:
    """The change to one claim, or None if it has been made already."""
    ruling = rulings[0]
    target, claim = ruling.target, ruling.target.claim
    is_over = ruling.finding == "ended" or (ruling.finding == "corrected" and is_superseded)
    is_removable = ruling.clause == claim.text and not (claim.generated or target.is_in_instruction_file)
    if is_over and is_removable:
        summary = f"Retire {_name(target)}: {ruling.why}"
        return Proposal("retire", summary, (target,), reason="superseded", evidence=_evidence([ruling]))
    swaps = [swap for swap in rulings if swap.finding == "corrected"]
    text = _reworded(claim.text, swaps)
    # A value inside a command or an address would make one that nobody has seen work.
    if not swaps or missing(literals(text), [claim.text, *(swap.said[0].text for swap in swaps)]):
        return _dispute(record, ruling)
    if text == claim.text or (claim.generated and squeeze(text) in record.notes[target.path].text):
        return None
    return Proposal(
        "correct",
        f"Correct {_name(target)}: it is {ruling.new} now, not {ruling.old}",
        (target,),
        text=text,
        kind=claim.kind or "fact",
        status="confirmed",
        evidence=_evidence(swaps),
    )


def _reworded(text: str, swaps: Sequence[Ruling]) -> str:
    """`text` with each new value in the place of the old. A value follows its subject, so is the last."""
    for swap in swaps:
        starts = [at for at in range(len(swap.clause)) if swap.clause.startswith(swap.old, at)]
        for start in reversed(starts):
            end = start + len(swap.old)
            if find_whole(swap.old, swap.clause[max(start - 2, 0) : end + 2]):
                text = text.replace(swap.clause, swap.clause[:start] + swap.new + swap.clause[end:], 1)
                break
    return text


def _dispute(record: Record, ruling: Ruling) -> Proposal | None:
    target, claim = ruling.target, ruling.target.claim
    if claim.status == "disputed":
        return None
    text = ""
    if claim.generated or claim.shape in ("code", "row"):
        # These have no room for a status, so the dispute stands beside them and says what it is about.
        disputed = f"“{squeeze(ruling.clause or claim.text)}”"
        if disputed in record.notes[target.path].text:
            return None
        text = f"{disputed} — {_reason(record, ruling)}"
    summary = f"Dispute {_name(target)}: {ruling.why}"
    return Proposal("dispute", summary, (target,), text=text, status="disputed", evidence=_evidence([ruling]))


def _reason(record: Record, ruling: Ruling) -> str:
    """Say why a claim is disputed, for the reader of the note."""
    source = ruling.said[0].evidence
    quote = "" if record.is_committed else squeeze(source.quote).replace("`", "'")
    quote = quote if len(quote) <= 110 else quote[:110].rpartition(" ")[0]
    if quote and source.origin == "tool":
        phrases = {"en": "a run gave “{}”", "zh": "运行结果是“{}”"}
    elif quote and source.origin == "user":
        phrases = {"en": "the user said “{}”", "zh": "用户说“{}”"}
    elif source.origin == "user":
        phrases = {"en": "the user has said otherwise", "zh": "用户另有说法"}
    else:
        phrases = {"en": "the sessions do not bear this out", "zh": "与会话记录不符"}
    return phrases[language_of(ruling.target.claim.text)].format(quote)


def _confirmation(record: Record, target: Target, support: Sequence[Ruling]) -> Iterator[Proposal]:
    """A claim that is marked as in doubt is confirmed once all of it has been affirmed."""
    claim = target.claim
    affirmed = [ruling for ruling in support if ruling.finding == "affirmed"]
    if claim.status not in ("unconfirmed", "disputed") or claim.generated or not affirmed:
        return
    # Somebody had a reason to dispute it, which only something newer can answer.
    since = cited_time(record, claim.evidence) if claim.status == "disputed" else None
    if since is not None and any(ruling.said[0].when[0] <= since for ruling in affirmed):
        return
    if _cover(affirmed, target):
        summary = f"Confirm {_name(target)}: {affirmed[0].why}"
        yield Proposal("confirm", summary, (target,), status="confirmed", evidence=_evidence(affirmed))


def _evidence(rulings: Sequence[Ruling]) -> tuple[Evidence, ...]:
    sources = [source for ruling in rulings for source in ruling.said[:_MOST_QUOTES]]
    return tuple(dict.fromkeys(source.evidence for source in sources))


def _name(target: Target) -> str:
    return f"“{clip(target.claim.text, 70)}”"
