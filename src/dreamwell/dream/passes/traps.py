"""Traps: errors that recur across sessions, what worked afterwards, and the claims that lead into them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.mining import phrasing
from dreamwell.dream.mining.traps import Trap, mine
from dreamwell.dream.proposal import Evidence, Findings, Lead, Proposal, Target, Verdict
from dreamwell.dream.prose.literals import as_code, code_spans
from dreamwell.dream.prose.places import holds_elsewhere
from dreamwell.dream.record import Record, cite
from dreamwell.notes.labels import language_of
from dreamwell.text import squeeze
from dreamwell.triggers import SHELL, call_features, foresees

_UNIVERSAL = re.compile(r"\b(?:always|all|any|every(?:thing)?)\b|总是|所有|任何|一律|全部", re.IGNORECASE)
_WARNS = re.compile(
    r"\b(?:fails?|not|no|never|instead|without|broken|avoid|error|rejects?)\b|n't\b|失败|不|别|改用",
    re.IGNORECASE,
)
_ORDERS = re.compile(r"\b(?:before|first|then|after|needs?|requires?)\b|先|之前", re.IGNORECASE)
_QUOTE_LENGTH = 200


def propose(record: Record) -> Findings:
    mined = mine(record.traces)
    language = record.language
    proposals: list[Proposal] = []
    for trap in mined.traps:
        evidence = _evidence(trap)
        if trap.trigger.features:
            proposals += _misleading(record, trap, evidence)
        if not _is_noted(record, trap):
            title, text = phrasing.title(trap, language), phrasing.text(trap, language)
            proposals.append(
                Proposal(
                    "add",
                    title,
                    text=text,
                    title=title,
                    kind="trap",
                    status="confirmed",
                    evidence=evidence,
                    trigger=trap.trigger,
                )
            )
    leads = [Lead(_lead(trap), _evidence(trap)) for trap in mined.unsure if not _is_noted(record, trap)]
    verdicts = [
        Verdict(each.path, each.claim.start, "contradicted", proposal.evidence[:3])
        for proposal in proposals
        for each in proposal.targets
    ]
    return Findings(tuple(proposals), tuple(leads), tuple(verdicts))


def _evidence(trap: Trap) -> tuple[Evidence, ...]:
    """One real pair, then the error once for each further session, newest first."""
    first, *others = trap.failures
    cited = [cite(first.attempt.session, first.attempt.result, trap.error[:_QUOTE_LENGTH])]
    if trap.fix:
        cited += [_call(attempt, trap.fix.working.text) for attempt in trap.fix.shown_by]
    cited += [_call(attempt, "") for attempt in trap.followers]
    for failure in reversed(
        {failure.family: failure for failure in others if failure.family != first.family}.values()
    ):
        line = next(line for key, line in failure.errors.items() if key in trap.trigger.errors)
        cited.append(cite(failure.attempt.session, failure.attempt.result, line[:_QUOTE_LENGTH]))
    return tuple(cited)


def _call(attempt: Attempt, step: str) -> Evidence:
    command = attempt.call.text
    return cite(
        attempt.session,
        attempt.call,
        (step if step and step in command else command.strip()).partition("\n")[0][:_QUOTE_LENGTH],
    )


def _lead(trap: Trap) -> str:
    if trap.fix and trap.failures[0].rejection:
        return phrasing.text(trap, "en")
    call = as_code(" ".join(trap.subject)) if trap.trigger.tool == SHELL else f"The {trap.trigger.tool} tool"
    return f"{call} keeps failing with “{phrasing.error(trap)}”."


def _is_noted(record: Record, trap: Trap) -> bool:
    """Some claim names the call, and either its error, or its remedy as one."""
    call = (
        re.compile(rf"(?<![\w-]){re.escape(' '.join(trap.subject))}(?![\w:-])")
        if trap.subject
        else re.compile("")
    )
    error = phrasing.error(trap).casefold()
    core = error.rpartition(": ")[2]
    remedy = " ".join(trap.fix.added) if trap.fix else ""
    for claim in (target.claim for target in record.claims if target.claim.shape != "code"):
        text = squeeze(claim.text)
        if claim.status == "retired" or not call.search(text):
            continue
        if (core if len(core) > 15 else error) in text.casefold():
            return True
        is_remedy = trap.fix is not None and (trap.fix.kind != "step" or _ORDERS.search(text))
        if remedy in text and (_WARNS.search(text) or (remedy and is_remedy)):
            return True
    return False


def _misleading(record: Record, trap: Trap, evidence: tuple[Evidence, ...]) -> Iterator[Proposal]:
    """Start from the trap and look for its cause. The other way round blames every test command."""
    call = " ".join(trap.subject)
    removed = " ".join(trap.fix.removed) if trap.fix and trap.fix.kind == "words" else ""
    prefix = removed if removed and call.startswith(removed + " ") else ""
    general: dict[str, Target] = {}
    for target in record.claims:
        claim = target.claim
        if not trap.subject or trap.subject[0] not in claim.text:
            continue
        if claim.shape == "code" or claim.status == "disputed" or holds_elsewhere(claim):
            continue
        spans = code_spans(claim.text)
        failing = [span for span in spans if foresees(trap.trigger, SHELL, call_features(SHELL, span))]
        if prefix in spans and _UNIVERSAL.search(claim.text) and not failing:
            general.setdefault(target.path, target)
        elif failing and not _WARNS.search(claim.text) and not _is_excepted(record, target.path, call):
            yield _mended(trap, target, failing[0], evidence)
    for target in general.values():
        if not _is_excepted(record, target.path, call):
            summary = f"{as_code(prefix)} does not work for every command: {as_code(call)} fails"
            yield _exception(trap, target, summary, evidence)


def _is_excepted(record: Record, path: str, call: str) -> bool:
    return any(
        call in claim.text and _WARNS.search(claim.text) and claim.shape != "code"
        for claim in record.notes[path].claims
    )


def _mended(trap: Trap, target: Target, span: str, evidence: tuple[Evidence, ...]) -> Proposal:
    fix, claim = trap.fix, target.claim
    beside = _exception(trap, target, f"{as_code(span)} fails", evidence)
    if fix is None:
        return Proposal("dispute", beside.summary, (target,), counterexample=beside.text, evidence=evidence)
    # A call that is refused, or only lacks a runner, is wrong. Any other may be just what its writer wants.
    is_wrong = trap.failures[0].rejection or " ".join(fix.working.words).endswith(span)
    if not is_wrong or fix.kind == "instead" or claim.generated or not fix.broken or span != fix.broken.text:
        return beside
    working = as_code(fix.working.text)
    text = claim.text.replace(f"`{span}`", working)
    return replace(beside, summary=f"{beside.summary}; {working} works", text=text, narrows=False)


def _exception(trap: Trap, target: Target, summary: str, evidence: tuple[Evidence, ...]) -> Proposal:
    text = phrasing.text(trap, language_of(target.claim.text))
    return Proposal(
        "correct", summary, (target,), text, True, kind="trap", status="confirmed", evidence=evidence
    )
