"""Corrections: standing instructions that the user gave, in their own words.

Most of what people type steers one task. A sentence becomes a note only if it says itself that it holds
for good. What only sounds like a rule, or is asked for again and again, is a lead.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from dreamwell.dream.proposal import Evidence, Findings, Lead, Proposal
from dreamwell.dream.prose.literals import literals, missing
from dreamwell.dream.prose.reach import says_everywhere
from dreamwell.dream.prose.sentences import find_whole, is_negative, pattern, sentences
from dreamwell.dream.prose.subjects import scope_of, words
from dreamwell.dream.prose.wording import asks_for_a_manner, is_signed
from dreamwell.dream.record import Record, Trace
from dreamwell.dream.rules.audit import replacements, values
from dreamwell.dream.rules.audit.claimed import clauses_of, present_claims
from dreamwell.dream.rules.audit.replacements import Replacement, replacement
from dreamwell.dream.rules.audit.ruling import Said, typed
from dreamwell.dream.rules.instructions.orders import strength_of
from dreamwell.markdown import mask
from dreamwell.search.tokens import terms
from dreamwell.text import clip, squeeze

_EXCEPTION = pattern(
    r"""(?:except|unless|apart\ from|other\ than|but\ (?:not|only)|(?:the\ )?(?:only\ |one\ )?exceptions?)\b
      | 除非|除了|例外|.{1,30}除外"""
)
_FRAMING = """going forward future every time whenever wherever everywhere possible make sure must need want
    let ever 以后 今后 记住"""
_UNTITLED = pattern(
    r"""^(?:(?:please|from\ now\ on|going\ forward|remember\ to|make\ sure\ to)\b[\s,:]*
          |(?:以后|今后|请)[，：]?)+
      | (?:,?\ (?:please|going\ forward|from\ now\ on))?(?<![.!。！])[.!。！]*$"""
)
_REQUEST = pattern(
    r"""(?:^|\b(?:please|and|then|also|(?:remember|forget|sure)\ to)\ )
        (update|run|add|use|write|format|bump|regenerate|rebuild|restart|create|remove|delete|answer|reply)
        \ (?:(?:the|an?|in|our|some)\ )?(?!it\b|th[ei]\w*\b|from|me\b)([a-z]{3,})
      | (更新|运行|添加|使用|先跑)\s?(\w{2})"""
)
_CLAUSE_END = re.compile(r"[,;]\s|[，；]")
_GOES_ON = pattern(r"[,;:，；：]|\b(?:and|that|then|when|if)\b|并|而且|然后")
_LONGEST_TITLE = 72
_LONGEST_REQUEST = 100
_ALIKE = 0.75
_REPEATED = 3
_MOST_LEADS = 5
_MOST_COMPARED = 50


@dataclass(eq=False)
class _Instruction:
    text: str
    about: frozenset[str]
    is_standing: bool
    replaced: Replacement | None
    said: list[Said]
    """Oldest first. Empty once a later sentence has repeated or overruled it."""
    exception: str


def propose(record: Record) -> Findings:
    said = typed(record)
    families = {session.id: session.family for session in record.sessions}
    known = _Known(record)
    new = [instruction for instruction in _instructions(_orders(record, said)) if not known.says(instruction)]
    corrections = _corrections(record, [instruction.said[-1] for instruction in new])
    proposals, leads = [], []
    for instruction in new:
        evidence = _independent(instruction.said, families)
        if instruction.said[-1] in corrections:
            continue
        if instruction.is_standing and _can_be_obeyed(record, instruction):
            proposals.append(_proposal(record, instruction, evidence))
        else:
            leads.append(Lead(f"May be a standing instruction: “{clip(instruction.text, 120)}”", evidence))
    leads.sort(key=lambda lead: -len(lead.evidence))
    return Findings(tuple(proposals), (*_repeated_requests(said, families, known), *leads[:_MOST_LEADS]))


def _can_be_obeyed(record: Record, instruction: _Instruction) -> bool:
    """Whether it is surely meant for the agent, and the speaker's to say.

    The public may not give orders, and people with names may be talking to each other. Of those, a rule
    takes only how they are to be spoken to.
    """
    sentence = instruction.said[-1].sentence
    is_among_people = record.is_about_person and sentence and is_signed(sentence.event.text)
    if not (record.untrusted or is_among_people):
        return True
    order = _UNTITLED.sub("", instruction.text)
    return asks_for_a_manner(order) and not instruction.exception and not _GOES_ON.search(order)


def _proposal(record: Record, instruction: _Instruction, evidence: tuple[Evidence, ...]) -> Proposal:
    text = _capitalised(f"{instruction.text} {instruction.exception}".strip())
    return Proposal(
        "add",
        f"The user's standing instruction: “{clip(text, 120)}”",
        text=text,
        title=_title(instruction.text),
        kind="preference",
        status="confirmed",
        evidence=evidence,
        holds_everywhere=says_everywhere(instruction.text),
        since=evidence[0].day if record.is_about_person else "",
        is_standing=record.is_about_person,
    )


def _orders(record: Record, said: Sequence[Said]) -> list[Said]:
    """Those sentences that may be instructions. Few are, and it takes long to tell."""
    by_session: dict[str, list[Said]] = defaultdict(list)
    for source in said:
        by_session[source.evidence.session].append(source)

    def positions(trace: Trace) -> list[int]:
        own = by_session[trace.session.id]
        return [at for at, source in enumerate(own) if source.sentence and strength_of(source.sentence)]

    orders: set[int] = set()
    for trace, found in record.kept_of_all(list[int], positions):
        orders.update(id(by_session[trace.session.id][at]) for at in found)
    return [source for source in said if id(source) in orders]


def _instructions(said: Sequence[Said]) -> list[_Instruction]:
    """Each once, in its latest wording, without those that the user has since overruled."""
    found: list[_Instruction] = []
    by_word: dict[str, list[_Instruction]] = defaultdict(list)
    for source in said:
        new = _instruction(source)
        if new is None:
            continue
        related = {old: None for word in sorted(new.about) for old in by_word[word][-_MOST_COMPARED:]}
        for old in related:
            if old.said and scope_of(old.text) == scope_of(new.text):
                _reconcile(old, new)
        found.append(new)
        for word in new.about:
            by_word[word].append(new)
    return [instruction for instruction in found if instruction.said]


def _instruction(source: Said) -> _Instruction | None:
    sentence = source.sentence
    strength = strength_of(sentence) if sentence else None
    if sentence is None or strength is None:
        return None
    about = words(sentence.body) - words(_FRAMING)
    if not about:
        return None
    exception = sentence.after[0] if sentence.after and _EXCEPTION.match(sentence.after[0]) else ""
    return _Instruction(
        text=squeeze(sentence.body),
        about=about,
        is_standing=strength == "standing",
        replaced=replacement(sentence.main_clause),
        said=[source],
        exception=squeeze(exception),
    )


def _reconcile(old: _Instruction, new: _Instruction) -> None:
    """Fold an earlier instruction into a later one that repeats it, or drop it if the later overrules it."""
    if _are_alike(old, new) and is_negative(old.text) == is_negative(new.text):
        new.said = old.said + new.said
        new.exception = new.exception or old.exception
        if old.is_standing and not new.is_standing:
            new.text, new.about, new.is_standing = old.text, old.about, True
        old.said = []
    elif _overrules(new, old):
        old.said = []


def _are_alike(one: _Instruction, other: _Instruction) -> bool:
    if one.replaced and other.replaced:
        return one.replaced == other.replaced
    share_words = len(one.about & other.about) >= _ALIKE * len(one.about | other.about)
    return share_words and literals(one.text) == literals(other.text)


def _overrules(new: _Instruction, old: _Instruction) -> bool:
    """Whether it replaces what the old one uses, or is the same rule with another sign or number."""
    if new.replaced and old.replaced:
        return old.replaced.new.casefold() == new.replaced.old.casefold()
    if new.replaced:
        return words(new.replaced.old) <= old.about and not is_negative(old.text)
    if not new.is_standing:
        return False
    if _are_alike(new, old):
        return True
    return {word for word in new.about if not word.isdigit()} == {
        word for word in old.about if not word.isdigit()
    }


class _Known:
    """What the notes and instruction files already say."""

    def __init__(self, record: Record) -> None:
        self._record = record

    @cached_property
    def _claims(self) -> dict[str, list[tuple[str, frozenset[str]]]]:
        by_word = defaultdict(list)
        for target in self._record.claims_ever:
            held = words(f"{target.claim.heading} {target.claim.text}")
            for word in held:
                by_word[word].append((target.claim.text, held))
        return by_word

    def holding(self, about: frozenset[str], share: float) -> list[str]:
        """The claims that hold this share of these words."""
        rarest_first = sorted(about, key=lambda word: len(self._claims.get(word, ())))
        found = []
        for word in rarest_first[: int(len(about) * (1 - share)) + 1]:
            for text, held in self._claims.get(word, ()):
                if len(about & held) >= share * len(about):
                    found.append(text)
        return found

    def says(self, instruction: _Instruction) -> bool:
        if (replaced := instruction.replaced) and replaced.new:
            claims = self.holding(words(replaced.new), 1)
            return any(not is_negative(claim) or find_whole(replaced.old, claim) for claim in claims)
        forbids = is_negative(instruction.text)
        for claim in self.holding(instruction.about, _ALIKE):
            has_same_sign = any(is_negative(part) == forbids for part in (claim, *sentences(claim)))
            if has_same_sign and not missing(literals(instruction.text), [claim]):
                return True
        return False


def _corrections(record: Record, said: Sequence[Said]) -> set[Said]:
    """Those sentences that the audit will write into a claim that is there."""
    if not said:
        return set()
    clauses = clauses_of(record, present_claims(record))
    rulings = [*replacements.check(clauses, said), *values.check(clauses, said)]
    return {ruling.said[0] for ruling in rulings if ruling.finding == "corrected"}


def _repeated_requests(said: Sequence[Said], families: dict[str, str], known: _Known) -> Iterator[Lead]:
    """Short requests that come up in session after session."""
    by_request: dict[frozenset[str], list[Said]] = defaultdict(list)
    for source in said:
        if len(source.text) <= _LONGEST_REQUEST:
            for verb_and_noun in _REQUEST.findall(source.text):
                by_request[frozenset(terms(" ".join(verb_and_noun)))].append(source)
    counted = [(request, _independent(sources, families)) for request, sources in by_request.items()]
    counted.sort(key=lambda pair: -len(pair[1]))
    shown: set[Evidence] = set()
    for request, evidence in counted[:_MOST_LEADS]:
        if len(evidence) >= _REPEATED and shown.isdisjoint(evidence) and not known.holding(request, 1):
            shown.update(evidence)
            shortest = min((cited.quote for cited in evidence), key=len)
            yield Lead(f"Asked for in {len(evidence)} sessions: “{clip(shortest, 120)}”", evidence)


def _independent(said: Sequence[Said], families: dict[str, str]) -> tuple[Evidence, ...]:
    """The latest of each session, newest first."""
    latest = {families[source.evidence.session]: source.evidence for source in said}
    return tuple(reversed(latest.values()))


def _title(text: str) -> str:
    """The instruction without its mark, cut at the end of a clause if it is long."""
    text = _UNTITLED.sub("", text)
    if len(text) <= _LONGEST_TITLE:
        return _capitalised(text)
    ends = [found.start() for found in _CLAUSE_END.finditer(mask(text))]
    if fitting := [end for end in ends if 20 <= end <= _LONGEST_TITLE]:
        return _capitalised(text[: fitting[-1]])
    text = text[:_LONGEST_TITLE].rpartition(" ")[0] or text[: _LONGEST_TITLE - 1]
    if text.count("`") % 2:
        text = text.rpartition("`")[0]
    while " " in text and not words(text.rpartition(" ")[2]):
        text = text.rpartition(" ")[0]
    return _capitalised(text) + "…"


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
