"""The shape in which a model proposes, and the way from there to a `Proposal` and back."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal, get_args

import msgspec

from dreamwell.dream.model.claims import claim_id, period_marks
from dreamwell.dream.proposal import CHECKOUT, Action, Evidence, Lead, Proposal, ProposedCue, Reason, Target
from dreamwell.dream.record import Record
from dreamwell.errors import BadInput
from dreamwell.notes.claims import Kind
from dreamwell.search.tokens import terms
from dreamwell.text import clip, count, squeeze

_SHOWN_QUOTES = 3
_MOST_CUES = 6
_ALIKE = 0.6
"""The share of its words that a claim must have in common with another, to be corrected along with it."""
_STEP_MARK = re.compile(r"^(?:\d+[.)]|[-*]) ")
_DIGEST_LABEL = re.compile(r"\$ |call [\w.-]++:? ?|(?:user|tool|content|assistant|command)(?: [A-Z]++)?: ")
_ACTIONS: dict[str, Action] = {
    "add": "add",
    "correct": "correct",
    "narrow": "correct",
    "dispute": "dispute",
    "confirm": "confirm",
    "retire": "retire",
    "repeat": "cue",
}


AboutBusiness = Annotated[
    bool,
    msgspec.Meta(description="It says what the business that runs this assistant owes, allows or charges."),
]


class Quote(msgspec.Struct):
    """`at` is the citation that starts the line; `quote` is copied from that line exactly."""

    at: str
    quote: str


class Finding(msgspec.Struct):
    action: Literal["add", "skill", "correct", "narrow", "dispute", "confirm", "retire", "repeat"]
    claims: list[str]
    title: str
    text: str
    kind: Kind
    status: Literal["confirmed", "unconfirmed"]
    condition: str
    evidence: list[Quote]
    cues: list[str] = []
    everywhere: bool = False
    since: str = ""
    until: str = ""
    business: AboutBusiness = False


class Observation(msgspec.Struct):
    text: str
    evidence: list[Quote]


def to_evidence(record: Record, quotes: Iterable[Quote]) -> tuple[Evidence, ...]:
    """Return a model's quotes as evidence, which the gate has yet to look up."""
    found = []
    for quote in quotes:
        prefix, _, line = quote.at.strip(" []").rpartition(":")
        named = record.named(prefix) if prefix else []
        session = named[0] if len(named) == 1 else prefix or quote.at
        number = int(line) if line.isdecimal() and len(line) < 10 else 0
        # The digest marks its cuts with an ellipsis, and a quote may run across one.
        words = max((piece.strip() for piece in quote.quote.split("…")), key=len)
        if session.startswith(CHECKOUT):
            words = words.removeprefix("checkout: ").removeprefix("content: ")
        elif len(named) == 1:
            words = _without_label(record, session, number, words)
        found.append(Evidence(session, number, words))
    return tuple(found)


def to_cues(texts: Iterable[str]) -> tuple[ProposedCue, ...]:
    written = (squeeze(text).removeprefix("Cue: ") for text in texts)
    return tuple(ProposedCue(text) for text in dict.fromkeys(written) if text)[:_MOST_CUES]


def to_proposal(record: Record, claims: Mapping[str, Target], finding: Finding) -> Proposal:
    """Raises `BadInput` if it names a claim that is not there, or one that cannot be changed so."""
    if finding.action == "skill":
        return _skill(record, claims, finding)
    action, text = _ACTIONS[finding.action], squeeze(finding.text)
    targets = () if action == "add" else _targets(record, claims, finding)
    reasons = [reason for reason in get_args(Reason) if action == "retire" and reason in text.lower()]
    summary = squeeze(finding.title) or clip(text, 80)
    if action == "cue" and targets:
        summary = f"Still repeated: {clip(targets[0].claim.text, 100)}"
    return Proposal(
        action=action,
        summary=summary,
        targets=targets,
        text=text if action in ("add", "correct") else "",
        was_too_general=finding.action == "narrow",
        title=squeeze(finding.title) if action == "add" else "",
        kind=finding.kind,
        # A guess that an outcome has confirmed is no longer called one.
        status="unconfirmed" if finding.kind == "hypothesis" else finding.status,
        condition=squeeze(finding.condition),
        counterexample=text if action == "dispute" else "",
        reason=reasons[0] if reasons else None,
        evidence=to_evidence(record, finding.evidence),
        # The public's words are no ground for holding up an agent.
        cues=to_cues(finding.cues) if action in ("add", "cue") and not record.untrusted else (),
        by_model=True,
        holds_everywhere=finding.everywhere,
        is_about_business=finding.business,
        since=finding.since.strip() if action in ("add", "correct") else "",
        until=finding.until.strip() if action in ("add", "correct") else "",
    )


def _targets(record: Record, claims: Mapping[str, Target], finding: Finding) -> tuple[Target, ...]:
    names = list(dict.fromkeys(name.strip(" []") for name in finding.claims))
    if unknown := [name for name in names if name not in claims]:
        raise BadInput(f"there is no claim {unknown[0]}")
    if finding.action not in ("correct", "narrow") or not names:
        return tuple(claims[name] for name in names)
    first = claims[names[0]]
    if finding.action == "narrow" and first.claim.shape == "code":
        raise BadInput("a diagram or a block of code cannot become one sentence; correct it, or add a note")
    own_words = set(terms(first.claim.text))
    for name in names[1:]:
        words = set(terms(claims[name].claim.text))
        is_alike = len(words & own_words) >= _ALIKE * max(len(words), len(own_words))
        if not is_alike and record.index not in (claims[name].path, first.path):
            raise BadInput(f"{name} does not say the same as {names[0]}, so it needs a finding of its own")
    return tuple(claims[name] for name in names)


def _without_label(record: Record, session: str, line: int, quote: str) -> str:
    """Return a quote without the words that the digest put before the event, such as a tool's name."""
    label = _DIGEST_LABEL.match(quote)
    if not label and " " in quote.partition(": ")[0]:
        return quote
    for event in record.events(session):
        if event.line != line or quote in event.text:
            continue
        if label:
            rest = quote[label.end() :]
        elif event.tool and event.tool.endswith(quote.partition(":")[0]):
            rest = quote.partition(":")[2].strip()
        else:
            continue
        return rest or (event.tool if event.kind == "call" else quote)
    return quote


def _skill(record: Record, claims: Mapping[str, Target], finding: Finding) -> Proposal:
    steps = [_STEP_MARK.sub("", squeeze(line)) for line in finding.text.split("\n") if line.strip()]
    if len(steps) < 2 or finding.status != "confirmed" or not finding.title.strip():
        raise BadInput("a skill is a confirmed procedure with a title and several steps, one a line")
    note = to_proposal(record, claims, msgspec.structs.replace(finding, action="add", kind="rule"))
    text = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    return replace(note, text=text, is_skill=True)


def show_proposal(record: Record, name: str, proposal: Proposal) -> str:
    """Return a proposal as the organiser reads it."""
    action: str = "repeat" if proposal.action == "cue" else proposal.action
    if proposal.narrows or proposal.was_too_general:
        action = "narrow"
    elif proposal.is_skill:
        action = "skill"
    marks = f"{proposal.kind}, {proposal.status}, {_seen(proposal.evidence)}"
    if proposal.holds_everywhere:
        marks += ", everywhere"
    marks = ", ".join([marks, *period_marks(proposal.since, proposal.until)])
    lines = [f"{name}. {action} ({marks}) {proposal.summary}"]
    lines += [f"  claim [{claim_id(target)}] {clip(target.claim.text, 400)}" for target in proposal.targets]
    lines += [f"  text: {text}" for text in (proposal.text, proposal.counterexample, proposal.reason) if text]
    if proposal.condition:
        lines.append(f"  condition: {proposal.condition}")
    lines += [f"  cue: {cue.text}" for cue in proposal.cues]
    return "\n".join([*lines, *_quotes(record, proposal.evidence)])


def show_lead(record: Record, name: str, lead: Lead) -> str:
    return "\n".join(
        [f"{name}. ({_seen(lead.evidence)}) {clip(lead.summary, 400)}", *_quotes(record, lead.evidence[:2])]
    )


def _seen(evidence: Sequence[Evidence]) -> str:
    """Return in how many sessions a thing was seen, and when."""
    seen = f"cited from {count(len({cited.session for cited in evidence}), 'session')}"
    days = [cited.day for cited in evidence if cited.day]
    if not days:
        return seen
    return f"{seen}, {' to '.join(dict.fromkeys([min(days), max(days)]))}"


def _quotes(record: Record, evidence: Sequence[Evidence]) -> list[str]:
    lines = []
    for cited in evidence[:_SHOWN_QUOTES]:
        place = f"{record.short_ids.get(cited.session, cited.session)}:{cited.line}"
        lines.append(f"    {place} {cited.origin}: {clip(cited.quote, 140)}")
    return lines
