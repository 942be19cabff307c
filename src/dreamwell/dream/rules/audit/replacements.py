"""Claims that rest on something which the user has said is replaced: "we use pnpm, not npm"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreamwell.dream.prose.history import speaks_of_the_past
from dreamwell.dream.prose.literals import literals
from dreamwell.dream.prose.sentences import find_whole, is_negative, pattern
from dreamwell.dream.prose.subjects import scope_of, words
from dreamwell.dream.rules.audit.claimed import Clause
from dreamwell.dream.rules.audit.ruling import Ruling, RulingKind, Said, quoting
from dreamwell.dream.rules.audit.statements import VALUE, subject_words

_OLD, _NEW = rf"(?P<old>{VALUE})", rf"(?P<new>{VALUE})"
_HAN = r"(?-i:[\u3400-\u9fff])"
"""To ignore case, the compiler would look up each of these characters."""
_ZH_OLD, _ZH_NEW = (rf"(?P<{name}>{VALUE}|{_HAN}{{2,6}}?)" for name in ("old", "new"))
_HERE = r"(?:\ (?:here|now|any\ ?more|in\ th(?:is|e)\ (?:repo|project|codebase))){0,2}"
_WE = r"""(?:(?:in\ this\ (?:repo|project|codebase)|from\ now\ on|going\ forward),?\ )?
    (?:we|(?:this|the|our)\ (?:repo|project|team|codebase))
    (?:'ve|'re|\ have|\ has|\ are|\ now|\ only|\ always){0,2}"""
_PURPOSE = r"(?:,?\ (?:for|as|to)\ (?P<purpose{}>[a-z\ ]{{1,40}}?))?"
_FIRST, _LAST = _PURPOSE.format(1), _PURPOSE.format(2)
_WHEN = r"(?:\ (?:recently|yesterday|last\ (?:week|month)))?"
_CONVENTIONS = (
    pattern(
        rf"""(?:{_WE}|always|from\ now\ on,?|going\ forward,?)\ (?:uses?|using)\ {_NEW}{_HERE}{_FIRST}{_HERE}
            ,?\ (?:not|never|instead\ of|rather\ than)\ {_OLD}{_HERE}{_LAST}"""
    ),
    pattern(
        rf"""(?:我们|这个?项目)(?:现在|这里)?(?:都|只)?使?用\ ?{_ZH_NEW}\ ?了?
            [，,]\ ?而?不[用是]\ ?{_ZH_OLD}\ ?了?"""
    ),
)
_SWITCHES = (
    pattern(rf"{_WE}\ (?:switched|moved|migrated|changed)\ from\ {_OLD}\ to\ {_NEW}{_FIRST}{_HERE}{_WHEN}"),
    pattern(rf"{_WE}\ (?:switched|moved|migrated)\ to\ {_NEW}\ from\ {_OLD}{_FIRST}{_HERE}{_WHEN}"),
    pattern(rf"{_WE}\ replaced\ {_OLD}\ with\ {_NEW}{_FIRST}{_HERE}{_WHEN}"),
    pattern(rf"{_WE}\ (?:no\ longer\ uses?|stopped\ using){_HERE}\ {_OLD}{_FIRST}{_HERE}"),
    pattern(rf"{_WE}\ do(?:es)?(?:n't|\ not)\ use\ {_OLD}{_FIRST}{_HERE}"),
    pattern(rf"(?:我们|这个?项目)(?:已经)?从\ ?{_OLD}\ ?(?:改成|换成|换到|迁移到)了?\ ?{_NEW}\ ?了?"),
    pattern(rf"(?:我们|这个?项目)(?:已经)?不再使?用\ ?{_OLD}\ ?了?"),
)
_RENAMINGS = (
    pattern(rf"(?:(?:we|i)(?:'ve|\ have)?\ )?(?:just\ )?(?:renamed|moved)\ {_OLD}\ to\ {_NEW}{_WHEN}"),
    pattern(rf"{_OLD}\ (?:was|is|has\ been|got|has)(?:\ now)?\ (?:renamed|moved)\ to\ {_NEW}{_WHEN}"),
)
_RELIES_ON = pattern(
    r"""(?:(?:we|(?:this|the|our)\ (?:repo|project|team|codebase))\ )?(?:always\ )?
            (?:uses?|prefers?
              |(?:build|bundle|cache|check|compile|deploy|format|generate|host|install|lint|manage|monitor
                  |package|publish|release|run|send|serve|sort|start|store|test|track|type-?check|write)
               (?:\ [a-z]{2,20}){0,3}
               \ (?:with|via|using)
              |(?:deploys?|hosts?)\ (?:on|to))\s
      | (?:the\ )?[a-z]{2,20}\ (?:(?:is|are)\ (?:[a-z]{2,20}ed|built|run|done)|runs?)
            \ (?:with|via|using|on|in)\s
      | [a-z]{2,20}(?:\ [a-z]{2,20}){0,2}(?::|\ \|)\s
      | (?:我们|项目)?使?用\ ? | [^\W\d]{1,6}：\ ?"""
)
"""What stands before a name, in a clause which says no more than that the project uses it."""
_NAME_ENDS = pattern(rf"\W{{0,3}}$|\ (?:to|for|as|when|before|after)\ |\ ?{_HAN}")
_IS_A = pattern(r"(?:the|our)(?:\ [a-z]{2,20}){1,2}\ is\ ")
_SIGN = re.compile("not |n['’]t|never|instead|rather|from|replaced|named|moved|longer|stopped|不|从")
"""One of these is in every statement of a replacement, and they are quicker to look for."""


@dataclass(frozen=True)
class Replacement:
    old: str
    new: str
    """Empty where the old one was only given up."""
    purpose: frozenset[str] = frozenset()
    """The words of "for the tests", which limit it."""
    is_convention: bool = False
    """It says how things are done here, and not only that they have changed."""
    is_renaming: bool = False
    """One thing has a new name, so that every mention of it is out of date."""


def replacement(clause: str) -> Replacement | None:
    """The replacement that the whole clause states, if it states one and nothing else."""
    if not _SIGN.search(clause):
        return None
    clause = clause.rstrip(".。!！ ")
    for frame in (*_CONVENTIONS, *_SWITCHES, *_RENAMINGS):
        if found := frame.fullmatch(clause):
            parts = {name: (part or "").strip("`") for name, part in found.groupdict().items()}
            old, new = parts["old"], parts.get("new", "")
            if not words(old) or old[0].isdigit() or (new and not words(new)):
                return None
            purpose = subject_words(f"{parts.get('purpose1', '')} {parts.get('purpose2', '')}")
            return Replacement(
                old, new, purpose, is_convention=frame in _CONVENTIONS, is_renaming=frame in _RENAMINGS
            )
    return None


def check(clauses: Sequence[Clause], typed: Sequence[Said]) -> Iterator[Ruling]:
    for found, source in _standing_replacements(typed):
        for clause in clauses:
            place = find_whole(found.old, clause.text)
            if place and (finding := _finding(found, source, clause, place)):
                yield Ruling(
                    clause.target,
                    finding,
                    said=(source,),
                    why=quoting(source),
                    clause=clause.text,
                    old=place[0],
                    new=found.new,
                )


def _standing_replacements(typed: Sequence[Said]) -> list[tuple[Replacement, Said]]:
    """The last replacement of each thing, but for those whose new thing has been replaced in its turn."""
    latest: dict[str, tuple[Replacement, Said]] = {}
    for source in typed:
        found = replacement(source.sentence.main_clause) if source.sentence else None
        if found is None:
            continue
        for old, (earlier, _) in list(latest.items()):
            if old == found.new.casefold() or earlier.new.casefold() == found.old.casefold():
                del latest[old]
        latest[found.old.casefold()] = found, source
    return list(latest.values())


def _finding(found: Replacement, source: Said, clause: Clause, place: re.Match[str]) -> RulingKind | None:
    claim = clause.target.claim
    knows_already = bool(found.new and find_whole(found.new, claim.text))
    if knows_already or is_negative(clause.text) or speaks_of_the_past(clause.text):
        return None
    if source.is_reserved or clause.has_owner or clause.scope - scope_of(source.text):
        return "doubted"
    before, after = clause.text[: place.start()], clause.text[place.end() :]
    if found.is_renaming:
        is_whole_path = not before.endswith("/")
        return "corrected" if literals(found.old) and is_whole_path else "doubted"
    is_named_once = claim.text.casefold().count(found.old.casefold()) == 1
    fits_purpose = found.purpose <= subject_words(f"{claim.heading} {clause.text}")
    if not (is_named_once and fits_purpose and _relies_on(before, place[0], after)):
        return "doubted"
    if scope_of(after) - scope_of(source.text):
        return "doubted"
    return "corrected" if found.new else "disputed"


def _relies_on(before: str, name: str, after: str) -> bool:
    """Whether a clause says that the project uses the thing of that name, and not merely mentions it."""
    if before.endswith("`") and after.startswith("`"):
        before, after = before[:-1], after[1:]
    before, after = before.replace("**", "").lstrip("| "), after.replace("**", "")
    if not _NAME_ENDS.match(after):
        return False
    return bool(_RELIES_ON.fullmatch(before) or (_IS_A.fullmatch(before) and name[0].isupper()))
