"""Claims whose subject the record gives another value, or negates. The latest word on a subject decides."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from dreamwell.dream.checks.reports import Report, looked_up, reported, tells
from dreamwell.dream.checks.ruling import Finding, Ruling, Said, said
from dreamwell.dream.proposal import Target
from dreamwell.dream.prose.sentences import asks, find_whole, supposes
from dreamwell.dream.prose.subjects import Assertion, assertions, scope_of, words
from dreamwell.dream.prose.wording import is_instruction
from dreamwell.dream.record import Record
from dreamwell.text import clip

_MOST_ASSERTIONS = 100
"""Of one claim, each of which is compared with the whole of its text."""
_OPPOSITES = [
    set(group.split())
    for group in (
        "open closed locked unlocked shut merged",
        "enabled disabled on off",
        "up down running stopped",
        "public private",
        "required optional",
        "true false",
        "online offline",
        "active inactive",
        "allowed forbidden",
    )
]
_KINDS = [
    set(group.split())
    for group in (
        "red orange yellow green blue purple pink brown black white grey gray light dark",
        "monday tuesday wednesday thursday friday saturday sunday",
        "hourly daily nightly weekly fortnightly monthly quarterly yearly",
        "trace debug info warn warning error",
        "low medium high",
        "small medium large",
        "manual automatic",
        "json yaml toml xml csv",
        "红色 橙色 黄色 绿色 蓝色 紫色 黑色 白色 灰色 浅色 深色",
    )
]
"""A thing that is said to have become one of these is no longer another. "Slow" and "green" can both hold."""
_USABLE = {
    "open",
    "unlocked",
    "up",
    "running",
    "online",
    "available",
    "reachable",
    "working",
    "healthy",
    "free",
}
_DENIED = re.compile(
    r"(?:\bnot|n['’]t|\bcannot|\b(?:failed|unable|refus\w{1,3}) to)\s(?:be\s)?(\w+)", re.IGNORECASE
)
_LASTING = re.compile(
    r"\b(?:we|i|always|never|is|are|does|no longer|any ?more)\b|n['’]t \w+ on|我|不再|以后", re.IGNORECASE
)
_LOOSE = {"server", "servic", "app", "new", "default", "服", "务", "器"}
"""Words that people add to a subject without meaning another."""


@dataclass(frozen=True, slots=True)
class _Setback:
    """Something that went wrong, which tells against a state without saying what the state is."""

    about: frozenset[str]
    denied: frozenset[str]
    failed: bool
    said: Said


def claimed(targets: Sequence[Target]) -> list[tuple[Target, Assertion]]:
    return [
        (target, assertion)
        for target in targets
        if target.claim.shape != "code"
        for assertion in islice(assertions(target.claim.text, target.claim.heading), _MOST_ASSERTIONS)
    ]


def check(record: Record, targets: Sequence[Target], typed: Sequence[Said]) -> Iterator[Ruling]:
    claims = claimed(targets)
    if not claims:
        return
    reports = sorted(reported(record, typed), key=lambda report: report.said.when)
    heard = _by_subject(reports, [claim for _, claim in claims])
    has_states = any(claim.numbered and claim.shape == "word" and not claim.negative for _, claim in claims)
    setbacks = _setbacks(record, typed) if has_states else {}
    answers = sorted(
        looked_up(record, {claim.subject for _, claim in claims if claim.value and _series(claim)}),
        key=lambda report: report.said.when,
    )
    answered = {(each.assertion.subject, each.assertion.scope): each for each in answers}
    states: dict[frozenset[str], Counter[str]] = defaultdict(Counter)
    for assertion in [claim for _, claim in claims] + [report.assertion for report in reports]:
        if assertion.numbered and assertion.value:
            states[_series(assertion)][assertion.reading] += 1
    for target, claim in claims:
        own = [report for report in heard.get((claim.subject, claim.scope), ()) if _applies(target, report)]
        ruling = _rule(target, claim, own, states[_series(claim)])
        if claim.numbered and (ruling is None or ruling.finding == "affirmed"):
            ruling = _indirect(target, claim, setbacks, ruling) or ruling
        elif claim.numbered and ruling and ruling.finding == "corrected":
            # The old value is over, but one that has failed since must not be written in its place.
            failed = _indirect(target, replace(claim, value=ruling.new), setbacks, ruling)
            ruling = replace(ruling, finding="ended") if failed else ruling
        answer = answered.get((claim.subject, claim.scope))
        if answer and (
            not ruling or (ruling.finding == "affirmed" and ruling.said[0].when < answer.said.when)
        ):
            ruling = _answered(target, claim, answer, states[_series(claim)]) or ruling
        if ruling:
            yield ruling


def _answered(target: Target, claim: Assertion, answer: Report, states: Counter[str]) -> Ruling | None:
    is_fact = target.claim.kind in (None, "fact") and not is_instruction(target.claim.text)
    if not (is_fact and _applies(target, answer) and _is_specific(claim)):
        return None
    if _compare(claim, answer, states, tracked=False) not in ("corrected", "disputed"):
        return None
    why = f"a tool reported “{clip(answer.assertion.clause, 90)}”"
    return Ruling(target, "disputed", (answer.said,), why, claim.clause)


_Key = tuple[frozenset[str], frozenset[str]]


def _by_subject(reports: list[Report], claims: list[Assertion]) -> dict[_Key, list[Report]]:
    """A report goes to the claims with its subject, or else to the only subject that it can mean."""
    keys = {(claim.subject, claim.scope) for claim in claims}
    fuller: dict[_Key, set[_Key]] = defaultdict(set)
    for claim in (claim for claim in claims if claim.value):
        # "The port is 9090 now" names nothing but a measure.
        for part in [*(claim.subject - {term} for term in claim.subject), frozenset([claim.measure])]:
            fuller[part, claim.scope].add((claim.subject, claim.scope))
    heard: dict[_Key, list[Report]] = defaultdict(list)
    for report in reports:
        stated = report.assertion
        subject, scope = key = stated.subject, stated.scope
        near = {key} & keys
        if not near and report.said.evidence.origin == "user" and stated.value:
            near = {(subject - {term}, scope) for term in subject} & keys
            near.update(islice(fuller.get((subject or frozenset([stated.measure]), scope), ()), 2))
        unnamed = {(frozenset[str](), scope)} & keys if stated.measure else set()
        for each in unnamed | (near if len(near - unnamed) == 1 else set()):
            heard[each].append(report)
    return heard


def _applies(target: Target, report: Report) -> bool:
    condition = target.claim.condition
    return not condition or words(condition) <= words(report.said.text)


def _rule(target: Target, claim: Assertion, reports: list[Report], states: Counter[str]) -> Ruling | None:
    # A tool that once gave the claim's own word for this subject, and now another, reports a state.
    tracked = any(each.said.evidence.origin == "tool" and _agree(each.assertion, claim) for each in reports)
    for report in reversed(reports):
        heard = report.assertion
        # In "start the server; it is on port 80", the subject stands in the rest of the claim.
        unnamed = not claim.subject and heard.subject <= words(f"{target.claim.heading} {target.claim.text}")
        finding = _compare(
            replace(claim, subject=heard.subject) if unnamed else claim, report, states, tracked
        )
        if finding is None:
            continue
        if finding == "corrected" and find_whole(heard.value, target.claim.text):
            return None  # The claim knows of that value, and tells it apart.
        same = [each.said for each in reversed(reports) if _agree(each.assertion, heard)]
        speaker = "the user said" if report.said.evidence.origin == "user" else "a tool reported"
        why = f"{speaker} “{clip(heard.clause, 90)}”"
        subject = claim.subject and claim.subject | claim.scope | {claim.measure, target.claim.condition}
        return Ruling(target, finding, tuple(same), why, claim.clause, claim.value, heard.value, subject)
    return None


def _agree(one: Assertion, other: Assertion) -> bool:
    return one.reading == other.reading and one.negative == other.negative


def _compare(claim: Assertion, report: Report, states: Counter[str], tracked: bool) -> Finding | None:
    heard = report.assertion
    exact = claim.subject == heard.subject
    if claim.measure != heard.measure and (not exact or (claim.measure and heard.measure)):
        return None
    if claim.reading == heard.reading or (
        claim.measure != "port" and heard.reading.startswith(f"{claim.reading}.")
    ):
        if claim.negative == heard.negative:
            return "affirmed"
        # A bare "don't run the tests" steers one task.
        return "disputed" if exact and _LASTING.search(report.said.text) else None
    if claim.negative or heard.negative or not claim.value or not heard.value:
        return None
    is_state = (tracked or claim.numbered) and claim.sole and claim.shape == heard.shape == "word"
    if is_state and report.said.evidence.origin == "tool" and not words(claim.value) & words(heard.value):
        return "corrected"
    finding = _rivalry(claim, heard, states)
    if finding is None or (exact and claim.numbered):
        return finding
    if report.said.evidence.origin == "tool":
        # One run's output may come of its own options.
        return "disputed" if finding == "corrected" and exact and _is_specific(claim) else None
    if exact or finding == "doubted":
        return finding if exact else None
    return _near(claim, heard, finding)


def _is_specific(claim: Assertion) -> bool:
    """Programs print "total: 3" about all manner of things."""
    return len(claim.subject) > 1 or bool(claim.measure) or claim.shape == "word"


def _near(claim: Assertion, heard: Assertion, finding: Finding) -> Finding | None:
    """What is left of a finding when the two name their subject a little differently."""
    if (claim.subject ^ heard.subject) <= _LOOSE and claim.subject & heard.subject:
        return finding if claim.shape == "number" else "disputed"
    if not heard.changed:
        return None
    return "disputed" if heard.subject < claim.subject and claim.shape == "number" else "doubted"


def _rivalry(claim: Assertion, heard: Assertion, states: Counter[str]) -> Finding | None:
    """How sure it is that two values cannot both hold: "slow" and "broken" can, 8080 and 9090 cannot."""
    pair = {claim.reading, heard.reading}
    if "number" in (claim.shape, heard.shape):
        return "corrected" if claim.shape == heard.shape else None
    if not (claim.sole and heard.sole):
        return "doubted" if heard.changed and claim.shape == heard.shape else None
    if any(pair <= group for group in _OPPOSITES + (_KINDS if heard.changed else [])):
        return "corrected"
    if words(claim.value) & words(heard.value) and claim.shape != "code":
        return None
    if claim.numbered:
        # A word that the series has had before is one of its states; a new one may be a mere remark.
        return "corrected" if heard.changed or states[heard.reading] > 1 else "disputed"
    if "word" not in (claim.shape, heard.shape):
        return "corrected"
    signs = heard.changed + (len(claim.subject) > 1)
    return "disputed" if signs > (claim.shape == heard.shape) else "doubted" if signs else None


def _series(assertion: Assertion) -> frozenset[str]:
    return frozenset(term for term in assertion.subject if not term.isdigit())


def _setbacks(record: Record, typed: Sequence[Said]) -> dict[str, list[_Setback]]:
    """By each number that they mention."""
    found = [
        (sentence, "", False)
        for sentence in typed
        if _DENIED.search(sentence.text) and not (asks(sentence.text) or supposes(sentence.text))
    ]
    for trace in record.traces:
        for attempt in filter(tells, trace.attempts):
            text = attempt.result.text.strip()[:300]
            if text and len(attempt.call.text) < 200 and (attempt.failed or _DENIED.search(text)):
                call = f"{attempt.call.tool} {attempt.call.text}"
                found.append((said(trace, attempt.result, text), call, attempt.failed))
    by_number: dict[str, list[_Setback]] = defaultdict(list)
    for each, call, failed in sorted(found, key=lambda each: each[0].when):
        about = words(f"{call} {each.text}")
        setback = _Setback(about, words(" ".join(_DENIED.findall(each.text))), failed, each)
        for number in filter(str.isdigit, about):
            by_number[number].append(setback)
    return by_number


def _indirect(
    target: Target, claim: Assertion, setbacks: dict[str, list[_Setback]], support: Ruling | None
) -> Ruling | None:
    """A claim that something can be used is disputed by a later failure to use it."""
    if claim.negative or claim.shape != "word":
        return None
    value, numbers = words(claim.value), claim.subject - _series(claim)
    for setback in reversed(setbacks.get(min(numbers), ())):
        if support and setback.said.when <= support.said[0].when:
            break
        named, denied = claim.subject <= setback.about, bool(value) and value <= setback.denied
        tried = setback.failed and numbers <= setback.about
        if claim.scope == scope_of(setback.said.text) and (
            (named and denied) or (tried and (denied or (named and claim.reading in _USABLE)))
        ):
            return Ruling(
                target, "disputed", (setback.said,), f"later, “{clip(setback.said.text, 90)}”", claim.clause
            )
    return None
