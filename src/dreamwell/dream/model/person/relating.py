"""Relating new facts to each other and to memory: which say the same, and which has taken another's place.

The model names only pairs, so a fact that it passes over is kept. Code orders each pair by its events' times.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec

from dreamwell.dream.gate.check import Passed, check
from dreamwell.dream.gate.evidence import cited_day, cited_time
from dreamwell.dream.gate.meaning import is_owners_profile
from dreamwell.dream.model.claims import claim_id, period_marks, show_claims
from dreamwell.dream.model.person.conversations import nearest_claims, open_claims
from dreamwell.dream.model.session import ModelSession
from dreamwell.dream.proposal import Lead, Proposal, Target
from dreamwell.dream.report import Refused
from dreamwell.search.ranking import Ranking
from dreamwell.tasks.task import Task
from dreamwell.text import clip

_FACTS_A_TASK = 150
_ALL_CLAIMS = 30_000
_NEAR = 3


class Replacement(msgspec.Struct):
    old: str
    new: str
    was_wrong: bool = False


class Relations(msgspec.Struct):
    same: list[list[str]]
    replaced: list[Replacement]


@dataclass
class _Story:
    """The facts by their names in the tasks, as far as the answers have been taken in."""

    facts: dict[str, Proposal]
    claims: dict[str, Target]
    became: dict[str, str] = field(default_factory=dict)
    """For a fact that is no longer one of `facts`, the name of what says the same."""
    carried_out: list[Replacement] = field(default_factory=list)
    """Each plan, with a later fact which says that it has come about."""

    def current_name(self, name: str) -> str:
        name = name.strip(" []")
        while name in self.became:
            name = self.became[name]
        return name


def relate(model: ModelSession, found: Sequence[Proposal]) -> list[Proposal] | None:
    """Return the facts, each with those that it closes, or None if a task went unanswered."""
    record = model.record
    order = {session.id: position for position, session in enumerate(record.sessions)}

    def when(fact: Proposal) -> tuple[float, tuple[int, int]]:
        return fact.said or 0, max((order.get(cited.session, 0), cited.line) for cited in fact.evidence)

    facts = {f"F{number}": fact for number, fact in enumerate(sorted(found, key=when), 1)}
    claims = {claim_id(target): target for target in open_claims(record)}
    if len(facts) + len(claims) < 2:
        return list(found)
    answers = model.ask(_tasks(model, facts, list(claims.values())))
    if None in answers:
        return None

    story = _Story(facts, claims)
    confirmations = []
    for answer in filter(None, answers):
        for names in answer.same:
            confirmations += _merge(model, story, names)
    pairs = [pair for answer in filter(None, answers) for pair in answer.replaced] + story.carried_out
    return [*_with_closings(model, story, pairs), *confirmations]


def _tasks(model: ModelSession, facts: dict[str, Proposal], claims: list[Target]) -> list[Task[Relations]]:
    """Return a task for each run of facts, which also shows the earlier ones that are most like them."""
    names = list(facts)
    words = [" ".join([fact.topic, fact.text, *fact.asked_as]) for fact in facts.values()]
    tasks = []
    for start in range(0, len(names), _FACTS_A_TASK):
        own = range(start, min(start + _FACTS_A_TASK, len(names)))
        ranking = Ranking(words[:start])
        near = sorted({number for at in own for number, _ in ranking.top(words[at], _NEAR)})
        in_memory = nearest_claims(claims, [words[at] for at in own], _ALL_CLAIMS)
        sections = {
            "facts in memory": show_claims(in_memory, with_headings=False),
            "new facts": "\n".join(_show(names[at], facts[names[at]]) for at in (*near, *own)),
        }
        tasks.append(model.task(["relating"], sections, Relations, strong=True))
    return tasks


def _show(name: str, fact: Proposal) -> str:
    marks = period_marks(fact.since, fact.until)
    if fact.said:
        marks.append(f"said {fact.said_on}")
    if fact.status != "confirmed":
        marks.append(fact.status)
    quote = clip(fact.evidence[0].quote, 120)
    return f"[{name}] {fact.text}{''.join(f' ({mark})' for mark in marks)} “{quote}”"


def _merge(model: ModelSession, story: _Story, names: Sequence[str]) -> list[Proposal]:
    """Fold facts that say the same into one, or into the claim that memory has. Returns any confirmation."""
    names = _without_carried_out(model, story, list(dict.fromkeys(map(story.current_name, names))))
    # One that the last dream left open may bring closings, which must not be lost.
    own = [name for name in names if name in story.facts and story.facts[name].action == "add"]
    own = [name for name in own if not story.facts[name].earlier]
    known = next((name for name in names if name in story.claims), None)
    carried = [name for name in names if name in story.facts and name not in own]
    if not own or not (known or carried or len(own) > 1):
        return []
    own.sort(key=lambda name: story.facts[name].status != "confirmed")
    kept = known or (carried or own)[0]
    repeats = [story.facts.pop(name) for name in own if name != kept]
    story.became.update({name: kept for name in own if name != kept})
    evidence = tuple(cited for fact in repeats for cited in fact.evidence)
    if known is None:
        fact = story.facts[kept]
        story.facts[kept] = replace(
            fact,
            evidence=tuple(dict.fromkeys(fact.evidence + evidence)),
            asked_as=fact.asked_as + tuple(term for repeat in repeats for term in repeat.asked_as),
            is_standing=any(one.is_standing for one in (fact, *repeats)),
        )
        model.left_out += [Refused(repeat.summary, "the same as another new fact") for repeat in repeats]
        return []
    target = story.claims[known]
    if target.claim.status in ("unconfirmed", "disputed") and repeats[0].status == "confirmed":
        return [_confirmation(model, target, replace(repeats[0], evidence=evidence))]
    model.left_out += [Refused(repeat.summary, "already in the notes") for repeat in repeats]
    return []


def _without_carried_out(model: ModelSession, story: _Story, names: list[str]) -> list[str]:
    """Return a group without its plans, if one of it tells that they came about. That one replaces them."""
    plans = {}
    for name in names:
        if name in story.facts and story.facts[name].is_plan:
            plans[name] = story.facts[name].since
        elif name in story.claims and _was_planned(model, story.claims[name]):
            plans[name] = story.claims[name].claim.since
    done = next((name for name in names if name in story.facts and name not in plans), None)
    if done is None:
        return names
    over = [name for name, since in plans.items() if since <= story.facts[done].said_on]
    story.carried_out += [Replacement(name, done) for name in over]
    return [name for name in names if name not in over]


def _was_planned(model: ModelSession, target: Target) -> bool:
    """Return whether a claim was still to begin when it was said."""
    said_on = cited_day(model.record, target.claim.evidence)
    return bool(said_on) and target.claim.since > said_on


def _confirmation(model: ModelSession, target: Target, fact: Proposal) -> Proposal:
    """Return the change by which a fact bears out an unconfirmed claim, or else the fact as it is.

    It takes the claim's place if it belongs in the profile, or if the claim's words may be the public's.
    """
    summary = f"Confirm “{clip(target.claim.text, 70)}”"
    change = Proposal("confirm", summary, targets=(target,), evidence=fact.evidence, by_model=True)
    if model.record.untrusted or fact.is_standing:
        change = replace(fact, action="correct", targets=(target,), since=_begins(fact), was_wrong=True)
    (decision,) = check(model.record, [change])
    return change if isinstance(decision, Passed) else fact


def _begins(fact: Proposal) -> str:
    """Return the date from which a fact is known to hold."""
    return fact.since or fact.said_on


def _with_closings(model: ModelSession, story: _Story, pairs: Sequence[Replacement]) -> list[Proposal]:
    """Return the facts, with each one that was replaced taken into the change of its successor."""
    facts, position = story.facts, {name: at for at, name in enumerate(story.facts)}
    ordered = [pair for pair in (_in_order(model, story, pair) for pair in pairs) if pair]
    # A fact ends with the first that replaces it. What replaces that one comes later.
    ordered.sort(key=lambda pair: position.get(pair.new, len(position)))
    closed_claims = {target for fact in facts.values() for target in fact.targets}
    heads = {name: name for name in facts}
    dated = {name: replace(fact, since=_begins(fact)) for name, fact in facts.items()}
    for pair in ordered:
        if pair.new in story.claims:
            if heads.get(pair.old) == pair.old:
                facts[pair.old] = _closed_by_claim(model, facts[pair.old], story.claims[pair.new], pair)
            continue
        head = pair.new
        while heads[head] != head:
            head = heads[head]
        old = story.claims.get(pair.old) or facts.get(pair.old)
        if old is None or old in closed_claims or pair.old == head:
            continue
        held = old.claim if isinstance(old, Target) else old
        if not dated[pair.new].may_replace(held.since, held.until):
            continue
        until = replace(dated[pair.new], was_wrong=pair.was_wrong).end_for(held.since)
        successor = _succeeding(model, replace(facts[head], since=dated[head].since), old, until, pair)
        if successor is None:
            continue
        facts[head] = successor
        if isinstance(old, Target):
            closed_claims.add(old)
        else:
            heads[pair.old] = head
            del facts[pair.old]
    return list(facts.values())


def _in_order(model: ModelSession, story: _Story, pair: Replacement) -> Replacement | None:
    """Return the pair with the later fact as `new`, or None if it names no new fact and one other.

    The later word holds, unless the facts' own dates bear the model's order out.
    """
    old, new = story.current_name(pair.old), story.current_name(pair.new)
    known = story.facts.keys() | story.claims.keys()
    if old == new or not {old, new} <= known or story.facts.keys().isdisjoint((old, new)):
        return None

    def dates(name: str) -> tuple[str, float | None]:
        if name in story.facts:
            return story.facts[name].since, story.facts[name].said
        claim = story.claims[name].claim
        return claim.since, cited_time(model.record, claim.evidence)

    (old_since, old_said), (new_since, new_said) = dates(old), dates(new)
    is_said_earlier = old_said is not None and new_said is not None and new_said < old_said
    if is_said_earlier and not (old_since and new_since[: len(old_since)] > old_since):
        old, new = new, old
    return Replacement(old, new, pair.was_wrong)


def _succeeding(
    model: ModelSession, fact: Proposal, old: Target | Proposal, until: str, pair: Replacement
) -> Proposal | None:
    """Return a fact that closes `old` as well, or None if it may not. A guess closes only a guess."""
    old_status = old.status if isinstance(old, Proposal) else old.claim.status
    if fact.status != "confirmed" and old_status != "unconfirmed":
        return None
    if isinstance(old, Proposal):
        earlier = (*fact.earlier, *old.earlier, _closed(replace(old, earlier=()), until))
        # Its own earlier facts were the first to replace some of its targets.
        targets = (*fact.targets, *old.targets)
        successor = replace(fact, earlier=earlier, targets=targets, replaces=fact.replaces + old.replaces)
    elif is_owners_profile(model.record, old):
        summary = f"{claim_id(old)} “{clip(old.claim.text, 70)}” looks out of date: {fact.text}"
        model.leads.append(Lead(summary, fact.evidence, is_wrong_line=True))
        return None
    else:
        successor = replace(fact, targets=(*fact.targets, old), was_wrong=pair.was_wrong)
    successor = replace(successor, action="correct" if successor.targets else "add")
    (decision,) = check(model.record, [successor])
    if isinstance(decision, Passed):
        return successor
    old_text = old.text if isinstance(old, Proposal) else old.claim.text
    model.refused.append(Refused(f"Close “{clip(old_text, 70)}”", decision.reason))
    return None


def _closed_by_claim(model: ModelSession, fact: Proposal, successor: Target, pair: Replacement) -> Proposal:
    """Return a fact from an old conversation, closed by what memory knows of a later time."""
    until = successor.claim.since or cited_day(model.record, successor.claim.evidence)
    if not until or _was_planned(model, successor):
        return fact
    if pair.was_wrong:
        until = fact.since or until
    return replace(_closed(fact, until if fact.since[: len(until)] <= until else ""), action=fact.action)


def _closed(fact: Proposal, until: str) -> Proposal:
    """Return a fact as replaced on that date. With none, it never came to hold."""
    return replace(fact, action="add", until=min(fact.until or until, until), status="retired")
