"""Which sentences of a message are the writer's own, and still stand: not pasted, quoted or taken back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dreamwell.dream.prose.sentences import QUOTATION, asks, is_one_off, pattern, sentences, split, supposes
from dreamwell.dream.rules.audit.statements import read_statement
from dreamwell.sessions.events import Event

_LONGEST_TYPED = 3_000
"""A longer message is mostly pasted: a log, a plan, a review by somebody else."""
_WRITING = r"""(?:e-?mail|(?<!error\ )(?<!commit\ )message|letter|ticket|comment|review|post|article|reply
    |thread|transcript|text|document|readme)"""
_PASTED = pattern(
    rf"""(?:\b(?:here's|here\ is|this\ is|below\ is|got|received|forwarded)\ [^\n:.]{{0,40}}\b{_WRITING}\b
              [^\n:.]{{0,40}}
          | \b(?<!I\ )(?:wrote|writes|said|says|replied|sent\ (?:me\ |us\ )?this)
          | \b(?:summari[sz]e|translate|proofread|rewrite|reply\ to)\ (?:this|the\ following)[^\n:.]{{0,40}}
          | (?:邮件|来信|留言|评论|原文|工单)(?:内容)?(?:如下|是)? | (?<!我)(?:写道|说) | 翻译[^\n：:]{{0,10}}
        )(?::\s|：)
      | \n(?:(?:hi|hello|dear)\b[^\n]{{0,30}},[ \r]*\n|(?:from|subject):\ )"""
)
_MAY_RETRACT = ("scratch", "forget", "ignore", "disregard", "mind", "back", "没说", "算了", "收回")
_RETRACTS = pattern(
    r"""(?:^|[,;:]\ |\b(?:actually|no|ok|oh|please|just)\ )
          (?:(?:scratch|forget|ignore|disregard)\ (?:that(?:\ rule)?|what\ I\ (?:just\ )?said
                |my\ (?:last|previous)\ (?:message|instruction))
            |never\ ?mind(?:\ that)?|I\ take\ (?:that|it)\ back)(?:$|[,.;:!]|\ [-–—])
      | 当我没说 | (?:^|[，,])算了(?:$|[，,。吧]) | 我收回"""
)
_SPEAKER = re.compile(r"\A[^\s:]{1,64}: \n")
"""The line that a named chat message gets when it is imported."""
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_INTERJECTIONS = pattern(
    r"""(?:(?:nope|yes|yeah|ok(?:ay)?|and|also|so|oh|hey|actually|btw|by\ the\ way|fyi|heads[\ -]up
              |(?:note|remember)\ that|no(?=\ (?:we|the|our)\ ))[\s,.:!–—-]{1,4}
          |(?:no|wrong|again|important|note|(?:quick\ )?update|correction|remember)\ ?[,.:!–—-]{1,2}\s
          |(?:不对|不是|不|你?记?错了|对了|另外|还有|好的?|注意|更正|记住)[，,：:！\s]{1,4}){0,4}"""
)
_CORRECTING = pattern(r"\b(?:no|nope|wrong|actually|update|correction)\b|不|错|更正")
_ASIDE = pattern(
    r"[,;]\ (?!not\ |instead\ of\ |never\ )|[，；](?!\ ?而?不)|\ [-–—]{1,2}\ |—|\ (?=because\ |so\ )"
)
_CONSEQUENCE = pattern(
    r"(?:so|because|please|update|use|keep|(?:we|i)\ (?:moved|switched|changed))\b|所以|因为|请|记得|更新"
)
_OBJECTS = pattern(
    r"""^(?:but|that|this|it|which|why|just|only|except|unless)\b | ^(?:但|这|那|只|为什么)
      | \b(?:should|supposed|expected|back|revert|undo|fix|wrong|bug|kidding|joking|jk)\b | 应该|改回"""
)
_ELSEWHERE = pattern(
    r"""\b(?:other|another|previous|former|old|different|their|upstream|side|pretend|role)\b
      | 别的|其他|另一|他们|隔壁"""
)


@dataclass(frozen=True)
class Sentence:
    event: Event
    text: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    """Its neighbours in the message, up to three on each side."""
    list_opening: str
    """The line that opens the list in which it starts an item."""

    @property
    def body(self) -> str:
        """The sentence without the interjections that open it."""
        return without_interjections(self.text)

    @cached_property
    def main_clause(self) -> str:
        """The body up to its first aside."""
        return next(iter(split(self.body, _ASIDE)), "")

    @property
    def is_correction(self) -> bool:
        """Whether it opens by saying that something else was wrong: "No, ..."."""
        return bool(_CORRECTING.search(self.text.removesuffix(self.body)))

    @property
    def is_reserved(self) -> bool:
        """Whether what stands around the main clause may limit it, object to it or set it elsewhere.

        "The timeout is 5 seconds now. That's too short." announces no decision.
        """
        asides = split(self.body, _ASIDE)[1:]
        if asks(self.text) or self.list_opening or not all(_only_adds(aside) for aside in asides):
            return True
        if any(is_one_off(text) for text in (*self.before, *asides, *self.after)):
            return True
        if any(_OBJECTS.search(text) for text in (*asides, *self.after[:2])):
            return True
        return self.is_set_elsewhere

    @property
    def is_set_elsewhere(self) -> bool:
        """Whether what comes before speaks of another project, supposes something, or introduces a text."""
        if self.before and self.before[-1].endswith((":", "：")):
            return True
        return any(_ELSEWHERE.search(text) or supposes(text) for text in self.before)


def own_sentences(messages: Sequence[Event]) -> list[Sentence]:
    """The sentences of one session's messages, in order, without those that were pasted or taken back."""
    found: list[Sentence] = []
    previous_start = 0
    for event in messages:
        start = len(found)
        message = _SPEAKER.sub("", event.text)
        texts = list(sentences(_own_part(message)))
        openings = _list_openings(message)
        for position, text in enumerate(texts):
            if _retracts(text):
                del found[previous_start:]
                start = previous_start
            before = tuple(texts[max(position - 3, 0) : position])
            after = tuple(texts[position + 1 : position + 4])
            found.append(Sentence(event, text, before, after, list_opening=openings.get(text, "")))
        previous_start = start
    return found


def without_interjections(text: str) -> str:
    return _INTERJECTIONS.sub("", text, count=1)


def _only_adds(aside: str) -> bool:
    """Whether it draws a consequence or gives another value, and so leaves the main clause as it is."""
    statement = read_statement(aside)
    return bool(_CONSEQUENCE.match(aside) or (statement and statement.value.kind == "number"))


def _retracts(text: str) -> bool:
    lowered = text.lower()
    return any(word in lowered for word in _MAY_RETRACT) and bool(_RETRACTS.search(text))


def _own_part(text: str) -> str:
    if len(text) > _LONGEST_TYPED:
        lines = text.strip().split("\n")
        text = "\n".join(dict.fromkeys([lines[0], lines[-1]]))
    # Nothing marks the end of what was pasted.
    if ("\n" in text or ":" in text or "：" in text) and (pasted := _PASTED.search(text)):
        text = text[: pasted.end()]
    # A quotation of several sentences would be cut into pieces that show no sign of it.
    return QUOTATION.sub(lambda found: "\n" if len(list(sentences(found[0]))) > 1 else found[0], text)


def _list_openings(text: str) -> dict[str, str]:
    """For the first sentence of each list item, the line ending in a colon that opens its list."""
    if "\n" not in text or len(text) > _LONGEST_TYPED:
        return {}
    openings = {}
    opening = ""
    for line in text.split("\n"):
        if _ITEM.match(line):
            openings[next(sentences(line), "")] = opening
        elif line.strip():
            opening = line.strip() if line.rstrip().endswith((":", "：")) else ""
    return openings
