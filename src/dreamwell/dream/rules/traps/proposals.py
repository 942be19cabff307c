"""Traps: errors that recur across sessions, what worked afterwards, and the claims that lead into them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from dreamwell.dream.attempts import Attempt
from dreamwell.dream.proposal import Evidence, Findings, Lead, Proposal, Target, Verdict
from dreamwell.dream.prose.history import is_history, speaks_of_the_past
from dreamwell.dream.prose.places import holds_elsewhere
from dreamwell.dream.record import Record, cite
from dreamwell.dream.rules.traps import phrasing, places
from dreamwell.dream.rules.traps.cues import cues_for
from dreamwell.dream.rules.traps.failures import FailedCall
from dreamwell.dream.rules.traps.fixes import Fix
from dreamwell.dream.rules.traps.mining import Trap, mine
from dreamwell.dream.rules.traps.steps import head
from dreamwell.dream.rules.traps.votes import count_sessions
from dreamwell.dream.verdicts import verdicts_from
from dreamwell.instruction_files import is_on_demand
from dreamwell.markdown import as_code, code_spans
from dreamwell.notes.claims import Claim
from dreamwell.notes.labels import Language, language_of
from dreamwell.sessions.erasure import ERASED
from dreamwell.sessions.events import Event
from dreamwell.text import squeeze
from dreamwell.triggers import SHELL, call_features, foresees

_UNIVERSAL = re.compile(r"\b(?:always|all|any|every(?:thing)?)\b|总是|所有|任何|一律|全部", re.IGNORECASE)
_WARNS = re.compile(
    r"\b(?:fails?|not|no|never|instead|without|broken|avoid|error|rejects?)\b|n't\b|失败|不|别|改用",
    re.IGNORECASE,
)
_ORDERS = re.compile(r"\b(?:before|first|then|after|needs?|requires?)\b|先|之前", re.IGNORECASE)
_RUN = re.compile(r"(?:\brun(?:ning)?|运行|执行):?\s*$", re.IGNORECASE)
_LIST_GAP = re.compile(r"[\s,/|、，]*+(?:and|or|和|或)?\s*", re.IGNORECASE)
_QUOTE_LENGTH = 200
_TELLING_LENGTH = 15
"""The end of an error line stands for all of it if it is longer than this."""


def propose(record: Record) -> Findings:
    """Return a note for each new trap, a change to each claim that leads into one, and leads for the rest."""
    mined = mine(record.traces, record)
    proposals: list[Proposal] = []
    verdicts: list[Verdict] = []
    for trap in mined.traps:
        if _names_erased_command(trap):
            continue
        evidence = _evidence(trap)
        if trap.trigger.features:
            for proposal in _misleading(record, trap, evidence):
                (target,) = proposal.targets
                exceptions = _exceptions(record, target.path, " ".join(trap.subject))
                if not exceptions:
                    proposals.append(proposal)
                # With an exception beside it a claim needs no change, and is no truer than it was.
                if target.claim not in exceptions:
                    (verdict,) = verdicts_from(proposal, proposal.evidence, [target])
                    verdicts.append(replace(verdict, is_partial=True) if exceptions else verdict)
        if not _is_noted(record, trap):
            proposals.append(_new_note(trap, record.language, evidence))
    leads = [_lead(trap) for trap in mined.unsure if not _is_noted(record, trap)]
    return Findings(tuple(proposals), tuple(leads), tuple(verdicts))


def _names_erased_command(trap: Trap) -> bool:
    """Whether part of the call or its fix was forgotten, so that nobody could run it."""
    fix = trap.fix.working.text if trap.fix else ""
    return ERASED in fix or any(ERASED in word for word in trap.subject)


def _new_note(trap: Trap, language: Language, evidence: tuple[Evidence, ...]) -> Proposal:
    title = phrasing.title(trap, language)
    return Proposal(
        "add",
        title + phrasing.support(trap, language),
        text=phrasing.text(trap, language),
        title=title,
        kind="trap",
        status="confirmed" if _was_seen_to_pass(trap) else "unconfirmed",
        evidence=evidence,
        trigger=trap.trigger,
        expectation=phrasing.expectation(trap),
        cues=cues_for(trap.trigger),
    )


def _was_seen_to_pass(trap: Trap) -> bool:
    """False if the transcripts give no outcome for the fix, and it merely printed no error."""
    outcomes = [attempt.result.outcome for vote in trap.votes for attempt in vote.fix.shown_by]
    return not outcomes or "passed" in outcomes


def _evidence(trap: Trap) -> tuple[Evidence, ...]:
    """Cite the error and the fix in each session that used the fix, or with no fix, each session's error."""
    if not trap.votes:
        return _errors(trap)
    first, *others = trap.votes
    latest = {vote.failure.family: vote for vote in others if vote.failure.family != first.failure.family}
    cited = []
    for vote in (first, *reversed(latest.values())):
        cited.append(_error(trap, vote.failure))
        cited += _calls(vote.failure, vote.fix)
        if vote is first:
            for fix in trap.companions:
                cited += _calls(vote.failure, fix)
    if trap.follower:
        root = places.root_of(first.failure.trace)
        call = trap.follower.call
        steps = [step.text for step in trap.follower.steps if head(step) == head(first.fix.working)]
        cited.append(_quote(trap.follower, call, _verbatim(steps, call), root))
    return tuple(dict.fromkeys(cited))


def _errors(trap: Trap) -> tuple[Evidence, ...]:
    """Cite the error once for each session that met it: the example, then the newest first."""
    first, *others = trap.failures
    latest = {failure.family: failure for failure in others if failure.family != first.family}
    return tuple(_error(trap, failure) for failure in (first, *reversed(latest.values())))


def _error(trap: Trap, failure: FailedCall) -> Evidence:
    line = next(failure.errors[key] for key in trap.trigger.errors if key in failure.errors)
    return _quote(failure.attempt, failure.attempt.result, line, places.root_of(failure.trace))


def _calls(failure: FailedCall, fix: Fix) -> list[Evidence]:
    root = places.root_of(failure.trace)
    cited = []
    for attempt in fix.shown_by:
        steps = [step.text for step in attempt.steps if places.portable(step.text, root) == fix.working.text]
        cited.append(_quote(attempt, attempt.call, _verbatim(steps, attempt.call), root))
    return cited


def _verbatim(steps: list[str], call: Event) -> str:
    """Return the first of these steps that stands in the call word for word, or else the whole call."""
    return next((step for step in steps if step in call.text), call.text)


def _quote(attempt: Attempt, event: Event, text: str, root: str) -> Evidence:
    """Cite the first line of a text, or its longest part that has no path to one machine's checkout."""
    line = text.strip().partition("\n")[0]
    part = max(places.split_at_root(line, root), key=len).strip() or line
    return cite(attempt.session, event, part[:_QUOTE_LENGTH])


def _lead(trap: Trap) -> Lead:
    if count_sessions(trap.failures) == 1:
        return Lead(phrasing.text(trap, "en"), _evidence(trap))
    if trap.trigger.tool != SHELL:
        call = f"The {trap.trigger.tool} tool"
    else:
        call = as_code(" ".join(trap.subject)) if trap.subject else "A chain of commands"
    summary = f"{call} keeps failing with “{phrasing.error(trap)}”."
    if not trap.votes:
        return Lead(summary, _errors(trap))
    summary += f" Too few sessions agree on this fix: {phrasing.remedy(trap, 'en')}"
    return Lead(summary, tuple(dict.fromkeys(_evidence(trap) + _errors(trap))))


def _is_noted(record: Record, trap: Trap) -> bool:
    """Whether some claim names the call, together with its error or its remedy."""
    call = re.compile(rf"(?<![\w-]){re.escape(' '.join(trap.subject))}(?![\w:-])")
    error = phrasing.error(trap).casefold()
    core = error.rpartition(": ")[2]
    if len(core) > _TELLING_LENGTH:
        error = core
    for target in record.claims:
        claim = target.claim
        text = squeeze(claim.text)
        if claim.shape == "code" or claim.status == "retired" or (trap.subject and not call.search(text)):
            continue
        if error in text.casefold() or _gives_remedy(text, trap.fix):
            return True
    return False


def _gives_remedy(text: str, fix: Fix | None) -> bool:
    """Whether a claim that names the failing call also warns of it or says what to do."""
    if fix is None or not fix.added:
        return bool(_WARNS.search(text))
    if fix.added == (".",):
        return "root" in text or "根目录" in text
    if " ".join(fix.added) not in text:
        return False
    return fix.kind != "step" or bool(_ORDERS.search(text) or _WARNS.search(text))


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
        if claim.status == "disputed" or holds_elsewhere(claim) or not _reaches(record, target, trap):
            continue
        if claim.shape == "code":
            yield from _prescribed(trap, target, evidence)
            continue
        if is_history(record.notes[target.path], claim) or speaks_of_the_past(claim.text):
            continue
        if any(other.claim.is_titled_by(claim.text) for other in record.claims):
            continue
        spans = _unlisted_spans(claim.text)
        failing = [span for span in spans if _is_failing_command(trap, span, claim.text)]
        if prefix in spans and _UNIVERSAL.search(claim.text) and not failing:
            general.setdefault(target.path, target)
        elif failing and not _WARNS.search(claim.text):
            yield _mended(trap, target, failing[0], evidence)
    for target in general.values():
        summary = f"{as_code(prefix)} does not work for every command: {as_code(call)} fails"
        # Every session that met the error speaks against the claim, whichever fix it then used.
        against = tuple(dict.fromkeys(evidence + _errors(trap)))
        yield _exception(trap, target, summary + phrasing.support(trap, "en"), against)


def _reaches(record: Record, target: Target, trap: Trap) -> bool:
    """Whether a claim speaks of where the failures were. A nested instruction file is about its folder."""
    if record.repository is None or not target.is_in_instruction_file:
        return True
    folder = record.repository.name_of(target.path).rpartition("/")[0]
    if not folder or folder.startswith(".") or PurePath(folder).is_absolute():
        return True
    calls = [failure.attempt.call for failure in trap.failures]
    return any(f"/{folder}/" in f"{call.directory}/" or f"cd {folder}" in call.text for call in calls)


def _prescribed(trap: Trap, target: Target, evidence: tuple[Evidence, ...]) -> Iterator[Proposal]:
    """Yield the change to a block of code by which a skill or a slash command orders the failing call.

    Elsewhere a block of code is as likely an example, and is left alone.
    """
    if not (target.is_in_instruction_file and is_on_demand(target.path)):
        return
    for line in map(str.strip, target.claim.text.split("\n")):
        if len(line.split()) > 1 and _is_failing_command(trap, line, ""):
            yield _mended(trap, target, line, evidence)
            return


def _unlisted_spans(text: str) -> list[str]:
    """Return the code spans of a claim, without bare names in a list such as "`bash`, `zsh` or `fish`"."""
    parts = text.split("`")
    listed: set[str] = set()
    for at in range(2, len(parts) - 2, 2):
        if parts[at] and _LIST_GAP.fullmatch(parts[at]):
            listed.update(name for name in (parts[at - 1], parts[at + 1]) if " " not in name)
    return [span for span in code_spans(text) if span not in listed]


def _is_failing_command(trap: Trap, span: str, text: str) -> bool:
    """Whether a code span of this claim is a command to run, and the trap says that it fails."""
    if not foresees(trap.trigger, SHELL, call_features(SHELL, span)):
        return False
    words = tuple(span.split())
    if len(words) == 1:
        # One word is a name, unless the claim says to run it.
        return bool(_RUN.search(text.partition(f"`{span}`")[0][-40:]))
    if len(trap.subject) > 1:
        return True
    # That a program is missing on one machine says little of the commands that nobody tried there.
    return any(step.words[:2] == words[:2] for failure in trap.failures for step in failure.suspects)


def _exceptions(record: Record, path: str, call: str) -> list[Claim]:
    """Return the claims of a note that warn of this call."""
    claims = [claim for claim in record.notes[path].claims if claim.shape != "code"]
    return [claim for claim in claims if call in claim.text and _WARNS.search(claim.text)]


def _mended(trap: Trap, target: Target, span: str, evidence: tuple[Evidence, ...]) -> Proposal:
    fix, claim = trap.fix, target.claim
    beside = _exception(trap, target, f"{as_code(span)} fails", evidence)
    if fix is None:
        return Proposal("dispute", beside.summary, (target,), counterexample=beside.text, evidence=evidence)
    # A call that is refused, or only lacks a runner, is wrong. Any other may be just what its writer wants.
    is_wrong = trap.failures[0].rejection or " ".join(fix.working.words).endswith(span)
    is_same_command = fix.broken is not None and span == fix.broken.text
    can_be_copied = fix.kind != "instead" and places.PROJECT not in fix.working.text
    if not (is_wrong and is_same_command and can_be_copied) or claim.generated:
        return beside
    working = as_code(fix.working.text)
    if claim.shape == "code":
        text = claim.text.replace(span, fix.working.text)
    else:
        text = claim.text.replace(f"`{span}`", working)
    summary = f"{beside.summary}; {working} works"
    return replace(beside, summary=summary, text=text, narrows=False, expectation=None)


def _exception(trap: Trap, target: Target, summary: str, evidence: tuple[Evidence, ...]) -> Proposal:
    return Proposal(
        "correct",
        summary,
        targets=(target,),
        text=phrasing.text(trap, language_of(target.claim.text)),
        narrows=True,
        kind="trap",
        status="confirmed",
        evidence=evidence,
        expectation=phrasing.expectation(trap),
    )
