"""Telling a standing instruction from the rest of what people type.

A standing instruction is a whole sentence that gives an order, carries the person's own mark that it holds
for good ("from now on", "never"), and makes sense alone. A sentence that only sounds like one is a lead.
"""

import re
from typing import Literal

from dreamwell.dream.prose import reach
from dreamwell.dream.prose.literals import literals
from dreamwell.dream.prose.sentences import asks, is_one_off, pattern, supposes, unquoted
from dreamwell.dream.prose.subjects import words
from dreamwell.dream.rules.audit.replacements import replacement
from dreamwell.dream.rules.audit.speech import Sentence, without_interjections
from dreamwell.markdown import mask
from dreamwell.notes.labels import language_of
from dreamwell.search.tokens import STOP_WORDS

Strength = Literal["standing", "likely"]

_LONGEST = 240
_LONGEST_MESSAGE = 600
"""In a longer message, "always" and "never" are mostly the terms of the piece of work that it describes."""
_FOR_GOOD = r"(?:from\ now\ on|from\ here\ on(?:\ out)?|going\ forward|in\ (?:the\ )?future|as\ a\ rule)"
_HERE = r"in\ this\ (?:repo|repository|project|codebase)"
_ADDRESS = r"(?:(?:please|you\ (?:should|must)|i\ want\ you\ to|make\ sure\ (?:to|you)|remember\ to)\ ){0,2}"
_EVERY_TIME = r"(?:always|never(?:\ ever)?|(?:don't|do\ not)\ ever)\ "
_ANY_WAY = rf"{_ADDRESS}(?:{_EVERY_TIME}|(?:don't|do\ not|only)\ )?"
_OCCASION = r"(?:when|before|after)\ (?:you\ |[a-z]{2,20}ing\b)[^,]{0,80},\ "
_DATED = (
    pattern(rf"{_FOR_GOOD}[,:]?\ (?:{_OCCASION})?{_ANY_WAY}(?P<order>.+)"),
    pattern(rf"(?:new|house|ground|standing)\ rule:\ {_ANY_WAY}(?P<order>.+)"),
    pattern(rf"{_ANY_WAY}(?P<order>.{{1,200}}?),?\ (?:from\ now\ on|going\ forward)(?:,?\ please)?[.!]?"),
    pattern(rf"(?:whenever|every\ time|each\ time|any\ ?time)\ you\ [^,]{{1,80}},\ {_ANY_WAY}(?P<order>.+)"),
)
"""Marks that speak of later sessions."""
_GENERAL = (
    pattern(rf"(?:{_HERE},?\ |{_OCCASION})?{_ADDRESS}{_EVERY_TIME}(?P<order>.+)"),
    pattern(r"(?:please\ )?(?:don't|do\ not)\ (?P<order>.{1,200}),\ ever[.!]?"),
)
"""Marks that also serve for proverbs, and for what a program is to do."""
_PLAIN_ORDER = pattern(rf"{_ANY_WAY}(?P<order>.+)")
_LIST_OF_RULES = pattern(
    rf"(?:[\w\ ]{{0,20}}(?:rules|conventions),?\ )?{_FOR_GOOD}(?:,?\ please)?:|(?:以后|今后)请?[：:]"
)
_ZH_ORDER = pattern(
    r"""请?(?:以后|今后|从现在[起开]始?|从今[以往]后|永远(?=不要|别)|每次(?=[^，,]{1,30}前都要?先[^，,]{1,30}$))[，,]?
        (?!我(?!们|的))(?![^，,]{0,30}(?:可能|也许|会|想|打算|再说|如果|要是|有空|有机会))
        (?=.{0,40}(?:请|都|一律|不要|别|必须|先|记得|务必|统一|用))
        (?=.{0,60}(?:提交|推送|合并|部署|发布|测试|运行|跑|改|删|写|用|回复|回答|检查|确认|问我|叫我))"""
)
_WORK = frozenset(
    """add amend answer ask branch bump cc check cite commit confirm convert delete deploy document edit email
    explain force force-push format hardcode include install lint mention merge message mock modify notify pin
    prefer prefix publish push quote rebase recommend regenerate remove rename reply respond restart run
    schedule skip squash suggest summarise summarize tag test touch translate update use verify
    write""".split()  # noqa: SIM905
)
"""What an agent is told to do. An order with another verb is a lead, unless its shape shows it to be one."""
_EVERYDAY = frozenset(
    """address avoid build call create end give keep list name open pull put read save send set sign start
    store""".split()  # noqa: SIM905
)
"""Verbs that proverbs have too: "never put all your eggs in one basket"."""
_ACRONYM = re.compile(r"\b[A-Z]{2,5}s?\b")
_BEFORE_VERB = pattern(r"\b(?:always|never|ever|don't|not|please)\ $")
_BARE_VERB = pattern(r"[a-z-]{2,20}(?<!ed)(?<!ing)(?<![^s]s)")
_OBJECT_FOLLOWS = pattern(
    r"[a-z-]{2,20}(?<!ed)(?<!ing)(?<![^s]s)(?<!ly)\ (?:(?:the|an?|my|me|all|any|every|your)\ |`)"
)
_FOR_ME = pattern(r"(?:give|show|send|remind)\ me\ ")
_POINTS_AWAY = pattern(
    r"""\b(?:th(?:is|ese|ose)(?!\ (?:repo|repository|project|codebase|machine))|there|the\ same|above|like\ so
            |again|ones?\b(?!\ [a-z]))\b
      | \b(?:instead|that)\W{0,3}$ | 这[样么个种些]|那[样么个种些]|它"""
)
_PRONOUN = pattern(r"\b(?:it|them|that|him|her|its|their)\b")
_ASKS_FOR_WORK = pattern(
    r"""(?:please\ )?(?:(?:can|could)\ you|i\ (?:need|want)|let's|implement|write|add|build|create|make
        |refactor|generate|draft|design|translate|you\ are|act\ as|pretend)\b | 请?(?:帮我|实现|写)"""
)
_SOUNDS_LIKE_A_RULE = pattern(
    rf"""^{_FOR_GOOD}\b | \b(?:from\ now\ on|going\ forward)\b
      | (?:^|[,:;]\ |\b(?:should|must|we|please|and)\ )(?:always|never)\ (?!mind|been|here|there)\w
      | (?:^|[,:;]\ )(?:please\ )?(?:remember\ to|don't\ forget\ to|next\ time)\b
      | \bi\ (?:prefer|told\ you|keep\ telling)\b
      | \b(?:we|you)\ (?:should|must)(?:n't|\ not|\ be\ using)\b | \b(?:everywhere|wh(?:en|er)ever)\b
      | ^(?:don't|do\ not|use)\b.{{0,200}}\b(?:instead|not)\b.
      | \bbefore\ (?:you\ )?(?:commit|push|merg|deploy)
      | ^(?:以后|今后|记得|不要|别) | 务必 | 一律 | 下次 | 每次都"""
)
_FIRST_WORD = re.compile(r"[a-z-]+(?= )", re.IGNORECASE)


def strength_of(sentence: Sentence) -> Strength | None:
    """`standing` for a standing instruction, `likely` for what may be one, and otherwise None."""
    text = " ".join(sentence.body.split())
    prose = mask(unquoted(text))
    if opening := reach.OPENING_MARK.match(prose):
        # An order for every project is one for later sessions too.
        prose = f"{'从现在起' if language_of(prose) == 'zh' else 'From now on, '}{prose[opening.end() :]}"
    is_listed = bool(_LIST_OF_RULES.fullmatch(without_interjections(sentence.list_opening)))
    chosen = replacement(sentence.main_clause)
    is_likely = is_listed or chosen or _SOUNDS_LIKE_A_RULE.search(prose) or _is_marked(prose)
    if not is_likely or asks(sentence.text) or is_one_off(sentence.text):
        return None
    if chosen:
        return "standing" if chosen.is_convention and not sentence.is_reserved else "likely"
    if not _stands_alone(text, prose) or any(
        is_one_off(near) for near in (*sentence.before, *sentence.after)
    ):
        return "likely"
    if is_listed:
        return "standing" if _gives_order((_PLAIN_ORDER,), prose) else "likely"
    if sentence.list_opening or sentence.is_set_elsewhere:
        return "likely"
    if _gives_order(_DATED, prose) or _ZH_ORDER.match(prose):
        return "standing"
    return "standing" if _is_general_rule(sentence, prose) else "likely"


def _is_marked(prose: str) -> bool:
    return any(frame.fullmatch(prose) for frame in (*_DATED, *_GENERAL)) or bool(_ZH_ORDER.match(prose))


def _stands_alone(text: str, prose: str) -> bool:
    """Whether it is whole and sure, and points at nothing outside itself, as "never do that again" does."""
    if (
        len(text) > _LONGEST
        or text.endswith((":", "：", ",", "，", "...", "…"))
        or supposes(prose.replace(" if ", " "))
    ):
        return False
    if _POINTS_AWAY.search(prose):
        return False
    pronoun = _PRONOUN.search(prose)
    # A verb and a noun must come first, for it to have something to mean.
    return pronoun is None or len(words(prose[: pronoun.start()]) - words("going forward future")) >= 2


def _gives_order(frames: tuple[re.Pattern[str], ...], prose: str) -> bool:
    """Whether a verb follows the mark. In "from now on the API is versioned", none does."""
    for match in _matches(frames, prose):
        order = match["order"]
        verb = _verb(order)
        if not verb or verb in STOP_WORDS:
            continue
        follows_adverb = _BEFORE_VERB.search(prose[: match.start("order")]) and _BARE_VERB.fullmatch(verb)
        if verb in _WORK or verb in _EVERYDAY or follows_adverb or _OBJECT_FOLLOWS.match(order):
            return True
    return False


def _is_general_rule(sentence: Sentence, prose: str) -> bool:
    """Whether "always" or "never" is about the agent's own work, and not about life or the task in hand."""
    if len(sentence.event.text) > _LONGEST_MESSAGE:
        return False
    if any(_ASKS_FOR_WORK.match(without_interjections(near)) for near in (*sentence.before, *sentence.after)):
        return False
    is_technical = bool(literals(sentence.text) or _ACRONYM.search(prose))
    for match in _matches(_GENERAL, prose):
        verb = _verb(match["order"])
        if verb in _WORK or (verb in _EVERYDAY and is_technical) or _FOR_ME.match(match["order"]):
            return True
    return False


def _matches(frames: tuple[re.Pattern[str], ...], prose: str) -> list[re.Match[str]]:
    found = (frame.fullmatch(prose) for frame in frames)
    return [match for match in found if match]


def _verb(order: str) -> str:
    found = _FIRST_WORD.match(order)
    return found[0].lower() if found else ""
