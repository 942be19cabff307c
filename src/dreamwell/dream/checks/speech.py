"""Which sentences of a message are the writer's own, and still stand: not pasted, quoted or taken back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreamwell.dream.prose.sentences import QUOTATION, pattern, sentences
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
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")


@dataclass(frozen=True, slots=True)
class Sentence:
    event: Event
    text: str
    before: str
    after: tuple[str, ...]
    """Its neighbours in the message."""
    opening: str
    """The line that opens the list in which it starts an item."""


def own_sentences(messages: Sequence[Event]) -> list[Sentence]:
    found: list[Sentence] = []
    previous = 0
    for event in messages:
        texts, start = list(sentences(_own_part(event.text))), len(found)
        openings = dict(_items(event.text)) if ":" in event.text or "：" in event.text else {}
        for at, text in enumerate(texts):
            if any(map(text.lower().__contains__, _MAY_RETRACT)) and _RETRACTS.search(text):
                del found[previous:]
                start = previous
            before, after = texts[at - 1] if at else "", tuple(texts[at + 1 : at + 4])
            found.append(Sentence(event, text, before, after, openings.get(text, "")))
        previous = start
    return found


def _own_part(text: str) -> str:
    if len(text) > _LONGEST_TYPED:
        lines = text.strip().split("\n")
        text = "\n".join(dict.fromkeys([lines[0], lines[-1]]))
    # Nothing marks the end of what was pasted.
    if ("\n" in text or ":" in text or "：" in text) and (pasted := _PASTED.search(text)):
        text = text[: pasted.end()]
    # A quotation of several sentences would be cut into pieces that show no sign of it.
    return QUOTATION.sub(lambda found: "\n" if len(list(sentences(found[0]))) > 1 else found[0], text)


def _items(text: str) -> Iterator[tuple[str, str]]:
    opening = ""
    for line in text.split("\n") if "\n" in text and len(text) <= _LONGEST_TYPED else ():
        if _ITEM.match(line):
            yield next(sentences(line), ""), opening
        elif line.strip():
            opening = line.strip() if line.rstrip().endswith((":", "：")) else ""
