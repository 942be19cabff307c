"""Corrections: standing instructions that the user gave, in their own words.

Most of what people type steers one task. A sentence becomes a note only if it says itself that it
holds for good, or sounds like a rule and is said in a second session. Anything weaker is a lead.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from dreamwell.dream.checks import replacements, values
from dreamwell.dream.checks.ruling import Said, typed
from dreamwell.dream.proposal import Evidence, Findings, Lead, Proposal
from dreamwell.dream.prose.literals import literals, missing
from dreamwell.dream.prose.sentences import (
    asks,
    cue,
    find_whole,
    is_negative,
    is_one_off,
    mask,
    pattern,
    sentences,
    split,
    unquoted,
)
from dreamwell.dream.prose.subjects import assertions, scope_of, words
from dreamwell.dream.record import Record
from dreamwell.search.tokens import terms
from dreamwell.text import clip, squeeze

_OPENING = pattern(
    r"""^(?:(?:no|nope|yes|yeah|ok(?:ay)?|and|also|so|but|oh|wait|actually|again|btw|by\ the\ way|important
             |note)\b(?!\ that)[\s,.:!-]*
          |(?:不对|不是|不|对了|另外|还有|好的?)[，,！\s]+)+"""
)
_DASH = re.compile(r"\s(?:[-–—]{1,2}|->)\s")
_START = r"(?:^|[,:;]\ )(?:(?:please|and|but|so)\ )*"
# What follows "always" or "never" in a complaint, or in a description of the thing being built.
_NO_ORDER = r"""(?!mind|been|seen|heard|had|got|the\b|an?\b|\w+(?<!e)ed\b|\w+(?<![su])s\b|\w{3,}ing\b
    |(?:in|on|at|to|for|with|from|by|again|before)\b|show|display|render|return|hide|throw)"""
_STANDING = pattern(
    rf"""\b(?:from\ (?:now|here)\ on|going\ forward(?!\ with)|as\ a\ rule|for\ future\ reference)\b
      | ^(?:don't|do\ not)\ .+,\ ever\b | 以后都
      | {_START}in\ (?:the\ )?future,?\ (?!we\ (?:will|can|may)|I\b|it\b|this\b)
      | {_START}(?:(?:(?:you|we)\ (?:should|must|need\ to|have\ to)|we|remember\ to|make\ sure\ (?:to|you)
          |I\ want\ you\ to)\ )?(?:always|never|(?:don't|do\ not)\ ever)\ {_NO_ORDER}\w
      | {_START}(?:every\ time|whenever|each\ time|any\ ?time)\ you\b[^,]+,\ (?!it\b|I\b|the\b|you\b)
      | ^(?:please\ )?remember(?:\ that\b|\ this:|:|,)
      | (?:^|\b(?:should|let's|please)\b.{{0,30}}\b)(?:use|using|prefer|avoid)\b.*
          \b(?:everywhere|wh(?:er|en)ever\ (?:possible|(?:we|you)\ can))\b
      | ^I\ (?:(?:always|generally|strongly)\ )?prefer\ (?!th(?:e|is|at|ose|ese)\b|it\b|your\b|option|some)
          .+\b(?:over|to|not|rather)\b
      | {_START}we\ (?:only\ |don't\ |do\ not\ )?use\ .+\b(?:here|in\ this\ (?:repo|project|codebase))\b
      | ^in\ this\ (?:repo|repository|project|codebase),?\ (?:we|always|never|use|don't|do\ not)\b
      | (?:^|[，,：:你请]|我们)(?:以后|今后|往后)(?!再|可能|会|的) | 从现在[起开] | 从今 | ^请?记住
      | 一律 | 永远(?:不要|别) | 任何时候都 | 每次.{{1,30}}(?:都要|都得|必须|都先|记得|务必)
      | ^请?(?:不要|别|禁止).+[，,；]\s?每次都"""
)
_FORBIDS = pattern(r"(?:please\ )?(?:stop\ \w+ing|don't|do\ not)\b|请?(?:不要|别)")
_TOLD_BEFORE = pattern(
    r"""(?:^|[,;，]\ ?)(?:I(?:'ve|\ have)?\ (?:already\ )?(?:told|asked)\ you\ (?:this\ |that\ )?
            (?:\w+\ times|twice|before|repeatedly)|I\ keep\ telling\ you|我?都?说[过了]+[^，,]{1,3}[次遍]了?)
        (?:\ now|\ already)?[.!。！]*$"""
)
_LIST_OF_RULES = pattern(
    r"""(?:(?:some|a\ few|new|my|our|ground|house|standing|general)\ )*(?:(?:rules|conventions),?\ )?
        (?:from\ now\ on|going\ forward|(?:in|for)\ (?:the\ )?future|always)(?:,?\ (?:please|always))*:
      | (?:以后|今后|从现在[起开]始?)请?[：:]"""
)
_EXCEPTION = pattern(
    r"""(?:except|unless|apart\ from|other\ than|but\ (?:not|only)|(?:the\ )?(?:only\ |one\ )?exceptions?)\b
      | 除非|除了|例外|.{1,30}除外"""
)
# What the thing being built is to do belongs in its code.
_REQUIREMENT = pattern(
    r"""\bthe\ (?:\S+\ ){1,3}(?:should|must|will|needs\ to|has\ to)\ (?:always\ |never\ |not\ )?
        (?:return|show|display|render|throw|raise|redirect|respond|accept|reject|retry|emit)\b"""
)
_BUILD_IT = pattern(
    r"""(?:please\ )?(?:implement|(?:add|write)\ (?:\w+\ ){0,2}tests?\ (?:for|to\ cover))
        \ (?:it|th(?:is|at|ese|ose|em)|both)\b | 请?(?:帮我)?实现"""
)
_OURS = pattern(r"we\b.{0,12}\buse|(?:this|our)\ (?:repo|project|team)|我们")
_LIKELY = pattern(
    rf"""{_START}(?:remember\ to|don't\ forget\ to|next\ time|stop\ \w+ing|I\ (?:prefer|told\ you))\b
      | ^(?:don't|do\ not|use)\b.*\b(?:instead|not|use)\b.
      | \b(?:we|you)\ (?:should|must)(?:n't|\ not|\ be\ using)\b
      | \bbefore\ (?:you\ )?(?:commit|push|merg|deploy) | \b(?:always|never)\ (?:be|use)\b
      | \bas\ (?:a\ )?(?:learning|convention|rule)s?\b | ^(?:记得|不要|别) | 务必 | 下次 | 前先"""
)
_UNSURE = cue("maybe, perhaps, might, could, would, wonder, not sure, says, said, told me, 也许, 可能, 或许")
_POINTING = pattern(
    r"\b(?:do|doing|use|like|touch)\ (?:that|this|it|those|these|them)\b(?!\ (?:repo|project))|这样|那样|这么"
)
_CORRECTING = pattern(r"(?:no|nope|wrong|actually)\W+(?:the|our|my)\b|不对|错了")
_FRAMING = """going forward future every time whenever wherever everywhere possible make sure must need want
    let ever 以后 今后 记住"""
_UNTITLED = pattern(
    r"""^(?:(?:please|just|from\ now\ on|going\ forward|remember(?:\ that|\ to)?|let's|make\ sure
            |we(?:'re|\ should\ be|\ should))\b[\s,:]*|(?:以后|今后|请|记住)[，：]?)+
      | (?:,?\ (?:please|going\ forward|from\ now\ on))?(?<![.!。！])[.!。！]*$"""
)
_REQUEST = pattern(
    r"""(?:^|\b(?:please|and|then|also|(?:remember|forget|sure)\ to)\ )
        (update|run|add|use|write|format|bump|regenerate|rebuild|restart|create|remove|delete|answer|reply)
        \ (?:(?:the|an?|in|our|some)\ )?(?!it\b|th[ei]\w*\b|from|me\b)([a-z]{3,})
      | (更新|运行|添加|使用|先跑)\s?(\w{2})"""
)
_ORDINARY = cue("let's, make, keep, write, prefer, avoid, every, whenever")
_USING = cue("use, run")
_CLAUSE_END = re.compile(r"[,;]\s|[，；]")
_TITLE = 72
_SAME = 0.75
_REPEATED = 3
_LEADS = 5


@dataclass
class _Instruction:
    text: str
    about: frozenset[str]
    standing: bool
    clear: bool
    """It can be understood out of its conversation, as "never do that again" cannot."""
    said: list[Said] = field(default_factory=list)
    exception: str = ""


def propose(record: Record) -> Findings:
    said = sorted(typed(record), key=lambda sentence: sentence.when)
    families = {session.id: session.family for session in record.sessions}
    known = _Known(record)
    proposals, leads = [], []
    new = [each for each in _instructions(said) if not known.says(each)]
    revising = _revising(record, [each.said[-1] for each in new if each.clear])
    for each in new:
        evidence = _independent(each.said, families)
        if each.said[-1] in revising:
            continue
        if each.standing or (each.clear and len(evidence) > 1 and len(each.about) > 2):
            text = _capitalised(f"{each.text} {each.exception}".strip())
            summary = f"The user's standing instruction: “{clip(text, 120)}”"
            proposals.append(
                Proposal(
                    "add",
                    summary,
                    text=text,
                    title=_title(each.text),
                    kind="preference",
                    status="confirmed",
                    evidence=evidence,
                )
            )
        else:
            leads.append(Lead(f"May be a standing instruction: “{clip(each.text, 120)}”", evidence))
    leads.sort(key=lambda lead: -len(lead.evidence))
    return Findings(tuple(proposals), (*_repeated(said, families, known), *leads[:_LEADS]))


def _instructions(said: Sequence[Said]) -> list[_Instruction]:
    """Each once, in its latest wording, without those that the user has since taken back."""
    found: list[_Instruction] = []
    by_term: dict[str, list[_Instruction]] = defaultdict(list)
    for sentence in said:
        new, replaced = _instruction(sentence), replacements.replacement(sentence.text)
        about = new.about if new else words(sentence.text) if replaced else frozenset()
        earlier = {id(each): each for term in sorted(about) for each in by_term[term][-50:] if each.said}
        for old in earlier.values():
            if scope_of(old.text) != scope_of(sentence.text):
                continue
            if new and _alike(old, new) and is_negative(old.text) == is_negative(new.text):
                new.said, old.said = old.said + new.said, []
                new.exception = new.exception or old.exception
                if old.standing and not new.standing:
                    new.text, new.about, new.standing = old.text, old.about, True
            elif (new and new.standing and _overrides(new, old)) or (replaced and _relies(old, replaced)):
                old.said = []
        if new:
            found.append(new)
            for term in new.about:
                by_term[term].append(new)
    return [each for each in found if each.said]


def _instruction(sentence: Said) -> _Instruction | None:
    opening, after = (sentence.sentence.opening, sentence.sentence.after) if sentence.sentence else ("", ())
    is_listed = bool(opening and _LIST_OF_RULES.fullmatch(_OPENING.sub("", opening)))
    for part in split(sentence.text, _DASH):
        text = squeeze(_OPENING.sub("", part))
        prose = mask(unquoted(text))
        standing = is_listed or bool(_STANDING.search(prose))
        if _FORBIDS.match(text) and any(map(_TOLD_BEFORE.search, (sentence.text, *after[:1]))):
            text, standing = _TOLD_BEFORE.sub("", text), True
        if replacements.replacement(text):
            standing = standing or bool(_OURS.match(text) or _CORRECTING.match(sentence.text))
        elif not standing and not _LIKELY.search(prose):
            continue
        about = words(text) - words(_FRAMING)
        if about and not (asks(sentence.text) or is_one_off(sentence.text)):
            specific = len(about) > 1 or bool(_USING(text))
            whole = specific and len(text) <= 240 and not text.endswith((":", "："))
            clear = whole and not (_UNSURE(prose) or _POINTING.search(prose))
            clear = clear and not (_REQUIREMENT.search(prose) or any(map(_BUILD_IT.match, after)))
            exception = "".join(filter(_EXCEPTION.match, after[:1]))
            return _Instruction(text, about, standing and clear, clear, [sentence], squeeze(exception))
    return None


def _alike(one: _Instruction, other: _Instruction) -> bool:
    shared = len(one.about & other.about) >= _SAME * len(one.about | other.about)
    same_swap = replacements.replacement(one.text), replacements.replacement(other.text)
    if all(same_swap):
        return same_swap[0] == same_swap[1]
    return shared and literals(one.text) == literals(other.text)


def _overrides(new: _Instruction, old: _Instruction) -> bool:
    """The same rule with the other sign, or with another number."""
    plain = [frozenset(term for term in each.about if not term.isdigit()) for each in (new, old)]
    return plain[0] == plain[1] or (_alike(new, old) and is_negative(new.text) != is_negative(old.text))


def _relies(old: _Instruction, replaced: replacements.Replacement) -> bool:
    own = replacements.replacement(old.text)
    return (
        own.new.casefold() == replaced.old.casefold()
        if own
        else words(replaced.old) <= old.about and not is_negative(old.text)
    )


class _Known:
    """What the notes and instruction files already say."""

    def __init__(self, record: Record) -> None:
        self._record = record

    @cached_property
    def _claims(self) -> dict[str, list[tuple[str, frozenset[str]]]]:
        by_term = defaultdict(list)
        for claim in (target.claim for target in self._record.claims):
            held = words(f"{claim.heading} {claim.text}")
            for term in held:
                by_term[term].append((claim.text, held))
        return by_term

    def holding(self, about: frozenset[str], share: float) -> list[str]:
        rarest = sorted(about, key=lambda term: len(self._claims.get(term, ())))[
            : int(len(about) * (1 - share)) + 1
        ]
        return [
            text
            for term in rarest
            for text, held in self._claims.get(term, ())
            if len(about & held) >= share * len(about)
        ]

    def says(self, instruction: _Instruction) -> bool:
        text = instruction.text
        if (replaced := replacements.replacement(text)) and replaced.new:
            return any(
                not is_negative(claim) or find_whole(replaced.old, claim)
                for claim in self.holding(words(replaced.new), 1)
            )
        return any(
            not missing(literals(text), [claim])
            and any(is_negative(part) == is_negative(text) for part in (claim, *sentences(claim)))
            for claim in self.holding(instruction.about, _SAME)
        )


def _revising(record: Record, said: list[Said]) -> set[Said]:
    """Those that the audit will write into a claim that is there."""
    rulings = list(replacements.check(record.claims, said))
    if any(each.shape == "number" for sentence in said for each in assertions(sentence.text)):
        rulings += values.check(record, record.claims, said)
    return {ruling.said[0] for ruling in rulings if ruling.finding == "corrected"}


def _repeated(said: Sequence[Said], families: dict[str, str], known: _Known) -> Iterator[Lead]:
    """Short requests that come up in session after session."""
    by_pair: dict[frozenset[str], list[Said]] = defaultdict(list)
    for sentence in said:
        for request in _REQUEST.findall(sentence.text) if len(sentence.text) <= 100 else ():
            by_pair[frozenset(terms(" ".join(request)))].append(sentence)
    shown: set[Evidence] = set()
    counted = [
        (pair, _independent(each, families)) for pair, each in by_pair.items() if len(each) >= _REPEATED
    ]
    for pair, evidence in sorted(counted, key=lambda each: -len(each[1]))[:_LEADS]:
        if len(evidence) >= _REPEATED and shown.isdisjoint(evidence) and not known.holding(pair, 1):
            shown.update(evidence)
            shortest = min((each.quote for each in evidence), key=len)
            yield Lead(f"Asked for in {len(evidence)} sessions: “{clip(shortest, 120)}”", evidence)


def _independent(said: Sequence[Said], families: dict[str, str]) -> tuple[Evidence, ...]:
    """The latest of each session, newest first."""
    return tuple(reversed({families[each.evidence.session]: each.evidence for each in said}.values()))


def _title(text: str) -> str:
    text = _UNTITLED.sub("", text)
    ends = [found.start() for found in _CLAUSE_END.finditer(mask(text)) if 20 <= found.start() <= _TITLE]
    if len(text) <= _TITLE or ends:
        return _capitalised(text if len(text) <= _TITLE else text[: ends[-1]])
    text = text[:_TITLE].rpartition(" ")[0] or text[: _TITLE - 1]
    text = text if text.count("`") % 2 == 0 else text.rpartition("`")[0]
    while " " in text and not words(text.rpartition(" ")[2]):
        text = text.rpartition(" ")[0]
    return _capitalised(text) + "…"


def _capitalised(text: str) -> str:
    """Unless it opens with what may be a program's name."""
    opening = text.partition(" ")[0]
    ordinary = not words(opening) or _ORDINARY(opening) or opening.endswith("ing")
    return text[:1].upper() + text[1:] if ordinary and not literals(opening) else text
