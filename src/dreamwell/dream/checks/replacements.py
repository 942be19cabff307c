"""Claims that rest on something which the user has said is replaced: "we use pnpm, not npm"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreamwell.dream.checks.ruling import Finding, Ruling, Said
from dreamwell.dream.proposal import Target
from dreamwell.dream.prose.literals import literals
from dreamwell.dream.prose.sentences import (
    asks,
    find_whole,
    is_negative,
    is_one_off,
    sentences,
    supposes,
    unquoted,
)
from dreamwell.dream.prose.subjects import is_about_another, scope_of, words
from dreamwell.search.tokens import terms
from dreamwell.text import clip

_THING = r"(?:the |port |version )?(?P<{}>`[^`]+`|[A-Za-z0-9@~./_-]*[A-Za-z0-9/])"
_OLD, _NEW = _THING.format("old"), _THING.format("new")
_WE = (
    r"\b(?:we|i|(?:this|the|our) (?:repo|project|team|codebase))"
    r"(?:['’]ve|['’]re| have| has| are| now| only| always)*"
)
_AROUND = r"(?: (?:here|now|(?:in|for) [\w ]{1,30})){0,2}"
_GIVEN_UP = (
    rf"{_WE} (?:no longer uses?|stopped using|dropped|do(?:n['’]t| not) use(?=.{{0,200}}any ?more)) {_OLD}"
)
_FORMS = tuple(
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?:{_WE}|\balways|\bfrom now on,?) (?:uses?|using) {_NEW}{_AROUND},? "
        rf"(?:not|never|instead of|rather than) {_OLD}",
        rf"\b(?:is|are|it['’]s)(?: now| actually| called| on| at| in)* {_NEW}(?: now)?,"
        rf" not (?:on |at |in )?{_OLD}",
        rf"\b(?:switched|moved|migrated|changed|upgraded|renamed)\b[\w ]{{0,40}}? from {_OLD} to {_NEW}",
        rf"\b(?:renamed|replaced) {_OLD} (?:to|with|by) {_NEW}",
        rf"(?<!\S){_OLD} (?:was|is|has been|got)(?: now)? (?:renamed|replaced) (?:to|with|by) {_NEW}",
        rf"{_GIVEN_UP}(?: any ?more)?(?:[,;:]| [-–—]| and) (?:{_WE} )?"
        rf"(?:(?:switched|moved|migrated) to|use|using) {_NEW}(?: now| instead)?\W*$",
        _GIVEN_UP,
        rf"(?<!不)(?:用|是)\s*{_NEW}\s*+[，,]?\s*+而?不(?:要用|用|是)\s*{_OLD}",
        rf"从\s*{_OLD}\s*(?:改成|改为|改到|换成|换到|迁移到|升级到)了?\s*{_NEW}",
        rf"不再使?用\s*{_OLD}",
    )
)
_CUE = re.compile(
    r"\bnot\b|never|instead|rather|from|renamed|replaced|longer|stopped|dropped|more|不|从", re.IGNORECASE
)
_RELIES = re.compile(
    r"(?:\b(?:uses?|using|with|via|on|in|is|are|prefers?|runs?)\s|[:：|用是]\W{0,4})[`*]{0,3}$", re.IGNORECASE
)


_NAMES_A_TOOL = re.compile(r"(?:\b(?:us(?:es?|ing)|with|prefers?)|[:：|用])\W{0,4}$", re.IGNORECASE)


@dataclass(frozen=True)
class Replacement:
    old: str
    new: str
    """Empty where the old one was only given up."""


def replacement(sentence: str) -> Replacement | None:
    if not _CUE.search(sentence):
        return None
    sentence = unquoted(sentence)
    found = next(filter(None, (form.search(sentence) for form in _FORMS)), None)
    if not found or asks(sentence) or supposes(sentence) or is_one_off(sentence):
        return None
    if is_about_another(sentence[: found.start()]):
        return None
    old, new = found["old"].strip("`"), found.groupdict().get("new", "").strip("`")
    return Replacement(old, new) if terms(old) and (terms(new) or not new) else None


def check(targets: Sequence[Target], typed: Sequence[Said]) -> Iterator[Ruling]:
    latest: dict[tuple[str, frozenset[str]], tuple[Replacement, Said]] = {}
    for sentence in sorted(typed, key=lambda sentence: sentence.when):
        if found := replacement(sentence.text):
            scope = scope_of(sentence.text.replace(found.old, "").replace(found.new or found.old, ""))
            latest.pop((found.new.casefold(), scope), None)
            latest[found.old.casefold(), scope] = found, sentence
    by_term = defaultdict(list)
    for (_, scope), (found, sentence) in latest.items():
        by_term[terms(found.old)[0]].append((found, sentence, scope))
    for target in targets if latest else ():
        claim = target.claim
        for term in sorted(by_term.keys() & set(terms(claim.text))):
            for found, sentence, scope in by_term[term]:
                if not claim.condition and scope == scope_of(
                    f"{claim.heading} {claim.text}".replace(found.old, "")
                ):
                    yield from _rule(target, found, sentence)


def _rule(target: Target, found: Replacement, said: Said) -> Iterator[Ruling]:
    if found.new and find_whole(found.new, target.claim.text):
        return
    for sentence in sentences(target.claim.text):
        place = find_whole(found.old, sentence)
        if place and not is_negative(sentence) and (finding := _finding(found, said, sentence, place)):
            why = f"the user said “{clip(said.text, 90)}”"
            yield Ruling(target, finding, (said,), why, sentence, place[0], found.new)


def _finding(found: Replacement, said: Said, sentence: str, place: re.Match[str]) -> Finding | None:
    before, after = sentence[: place.start()], sentence[place.end() :]
    context = words(said.text) - words(f"{found.old} {found.new} renamed replaced migrated upgraded rather")
    shared = context & words(sentence)
    if found.old[0].isdigit():
        return "corrected" if found.new and (shared or (not context and len(found.old) > 3)) else None
    if literals(found.old):
        return "corrected" if found.new else "disputed"
    if before.count("`") % 2 and not after.startswith("`"):
        # Another program's arguments may differ, so the new command is not ours to write.
        return "disputed" if before.endswith("`") else None
    if shared and _is_part_of_a_name(found, said.text, after):
        return "disputed"
    if not _RELIES.search(before):
        return "doubted" if shared else None
    if not shared and (context or not _NAMES_A_TOOL.search(before)):
        return "doubted"
    return "corrected" if found.new else "disputed"


def _is_part_of_a_name(found: Replacement, typed: str, after: str) -> bool:
    """In "use tea, not coffee beans" the old thing has two words, and "tea beans" are nobody's."""
    following = re.match(r" [A-Za-z]+", after)
    if not (following and words(following[0])):
        return False
    return bool(find_whole(found.old + following[0], typed)) and not find_whole(
        found.new + following[0], typed
    )
