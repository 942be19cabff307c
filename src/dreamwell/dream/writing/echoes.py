"""Mending a short text that echoes a claim: a title, a description, or the words beside a link.

A text that only names the claim's subject, or that speaks of another claim, is left as it is.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import PurePath

from dreamwell.dream.prose.literals import literals
from dreamwell.dream.prose.sentences import is_negative
from dreamwell.dream.prose.subjects import scope_of, words
from dreamwell.dream.writing.entries import TITLE_LENGTH, hint
from dreamwell.markdown import code_spans
from dreamwell.notes.labels import language_of
from dreamwell.text import clip, squeeze

_TOKEN = re.compile(r"[A-Za-z0-9_]+(?:[./-][A-Za-z0-9_]+)*|\s+|.")
_CLAUSE = re.compile(
    r"""((?: `[^`]{0,500}+` | \([^()]{0,200}+\) | [.,:](?=\S) | [^;,.:，；。、：|—\s] | \s(?!—) )++)
        ([;,.:，；。、：|—\s]*+)""",
    re.VERBOSE,
)
_LINK_TARGET = r"\]\([^)\n]{0,500}+\)|\[\[[^\]\n]{0,500}+\]\]"
_TAKEN = 0.75
"""The share of a clause's words that a claim must hold, for the clause to be about that claim."""
_STATED = 0.6
"""The share of a claim's words with which a text states the claim, and does not just name its subject."""
_SHORT = 7
"""The most words that a claim can have and still say little but its value."""
_SEPARATORS = ";,.:，；。、：—"
_FULL_STOPS = ".。"


class Echo:
    """A claim that is corrected to `new`, or retired if that is empty, among `others` that stay."""

    def __init__(self, old: str, new: str, others: Sequence[str], *, path: str, heading: str) -> None:
        self.old, self.new = squeeze(old), squeeze(new)
        self._path = path
        self._others = [squeeze(text) for text in others]
        self._words = words(old)
        self._scope = scope_of(f"{path} {heading} {old}")
        self._swaps = changed_values(self.old, self.new) if new else {}
        self._is_reversed = bool(new) and is_negative(old) != is_negative(new)
        staying = "\n".join([*others, "" if self._is_reversed else new])
        self._gone_words = self._words - words(staying)
        self._gone_literals = [text for text in literals(old) if not _value(text).search(staying)]

    @property
    def next_title(self) -> str:
        """What takes the place of a title that told only of the old claim. Empty if nothing is left."""
        if self.new or not self._others:
            return clip(self.new, TITLE_LENGTH)
        name = re.sub("[-_]", " ", PurePath(self._path).stem)
        if self._mended(name, is_title=True) != name:
            return "笔记" if language_of(self.old) == "zh" else "Notes"
        return name[:1].upper() + name[1:]

    def title(self, text: str) -> str:
        """Return a title as it should read now. It is empty if nothing is left to name."""
        if text in (self.old, clip(self.old, TITLE_LENGTH)):
            return self.next_title
        mended = self._mended(text, is_title=True)
        if mended or not text.strip():
            return mended
        return self.next_title

    def summary(self, text: str) -> str:
        """Return a description as it should read now. It is empty if it told only of a retired claim."""
        return self._mended(text, is_title=False)

    def _mended(self, text: str, *, is_title: bool) -> str:
        if self.new and self._holds_whole(text, self.new) and len(self.new) >= len(self.old):
            return text
        for was, now in _whole_forms(self.old, self.new):
            if not self._holds_whole(text, was):
                continue
            if now:
                return swap_values(text, {was: now})
            if (rest := _without_sentence(text, was)) is not None:
                return rest
        replacement = "" if is_title else hint(self.new).rstrip(_FULL_STOPS)
        clauses, done, topic = [], 0, ""
        for match in _CLAUSE.finditer(text):
            clause = self._swapped(match[1], topic)
            if clause == match[1] and self._tells_what_is_gone(clause, topic, is_title=is_title):
                clause, replacement = replacement, ""
            clauses.append((text[done : match.start()] + clause, match[2]))
            done = match.end()
            if match[2].strip() in (":", "：", "—"):
                topic = match[1]
        kept = [(clause, separator) for clause, separator in clauses if clause]
        if not kept:
            return "" if clauses else text
        kept[-1] = (kept[-1][0], clauses[-1][1])
        return "".join(clause + separator for clause, separator in kept) + text[done:]

    def _holds_whole(self, text: str, claim: str) -> bool:
        """Whether the text has this wording, and not as a part of another claim's."""
        pattern = _value(claim.rstrip(_FULL_STOPS))
        return bool(pattern.search(text)) and not any(map(pattern.search, self._others))

    def _swapped(self, clause: str, topic: str) -> str:
        swaps = {}
        for was, now in self._swaps.items():
            is_old = _value(was).search(clause) and not _value(now).search(clause)
            if is_old and self._is_ours(f"{topic} {clause}", was):
                swaps[was] = now
        return swap_values(clause, swaps)

    def _is_ours(self, clause: str, value: str) -> bool:
        """Whether a value in the clause is this claim's, and not the same value of something else."""
        if scope_of(clause) - self._scope:
            return False
        around = words(_value(value).sub(" ", clause))
        shared = len(around & self._words)
        rivals = [len(around & words(other)) for other in self._others if _value(value).search(other)]
        if rivals:
            return shared > max(rivals)
        # A short value, such as 3, turns up anywhere.
        return shared > 0 or not around or len(value) > 3

    def _tells_what_is_gone(self, clause: str, topic: str, *, is_title: bool) -> bool:
        own = words(clause)
        shared = own & self._words
        if not shared or self._is_still_true(clause) or scope_of(f"{topic} {clause}") - self._scope:
            return False
        has_value = any(
            _value(text).search(clause) and self._is_ours(clause, text) for text in self._gone_literals
        )
        if not has_value and not (len(shared) > 1 and shared & self._gone_words):
            return False
        if not has_value and any(span in other for span in code_spans(clause) for other in self._others):
            return False
        if any(len(own & words(other)) >= len(shared) for other in self._others):
            return False
        is_taken = len(shared) >= _TAKEN * len(own)
        is_stated = len(shared) >= _STATED * len(self._words)
        # The value of a short claim is the claim. That of a long one may be its subject: a version, a file.
        is_the_value = has_value and len(self._words) <= _SHORT
        if is_title:
            return is_taken and (is_stated or is_the_value)
        is_mostly_gone = not self.new and 2 * len(shared & self._gone_words) >= len(own)
        return is_the_value or (is_taken and (is_stated or has_value or is_mostly_gone))

    def _is_still_true(self, clause: str) -> bool:
        """Whether the clause agrees with the correction."""
        if not self.new:
            return False
        if self._is_reversed:
            return is_negative(clause) == is_negative(self.new)
        has_new_value = any(_value(now).search(clause) for now in self._swaps.values())
        return has_new_value or words(clause) <= words(self.new)


def changed_values(old: str, new: str) -> dict[str, str]:
    """Return what takes the place of what, if `new` is `old` with a value or two exchanged."""
    before, after = _TOKEN.findall(old.rstrip(_FULL_STOPS)), _TOKEN.findall(new.rstrip(_FULL_STOPS))
    opcodes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    steps = [step for step in opcodes if step[0] != "equal"]
    if len(steps) <= 2 and all(step[0] == "replace" for step in steps):
        swaps = {"".join(before[i:j]): "".join(after[k:m]) for _, i, j, k, m in steps}
        return {was: now for was, now in swaps.items() if words(was) or literals(was)}
    dropped, gained = literals(old) - literals(new), literals(new) - literals(old)
    if len(dropped) == len(gained) == 1 and is_negative(old) == is_negative(new):
        was, now = dropped.pop(), gained.pop()
        if was[0].isdigit() == now[0].isdigit() and words(old) - words(was) <= words(new):
            return {was: now}
    return {}


def swap_values(text: str, swaps: dict[str, str]) -> str:
    """Return `text` with these values exchanged. A link's target is a file's name, whatever it says."""
    if not swaps:
        return text
    olds = list(swaps)
    pattern = "|".join([_LINK_TARGET, *(f"({_value(was).pattern})" for was in olds)])

    def exchanged(match: re.Match[str]) -> str:
        if match.lastindex is None:
            return match[0]
        was = olds[match.lastindex - 1]
        return _cased(swaps[was], was, match[0])

    return re.sub(pattern, exchanged, text, flags=re.IGNORECASE)


def reworded(text: str, old: str, new: str, *, values: bool) -> str:
    """Return the text of an edit with a person's wording in place of the dream's.

    With `values`, a title or an index line that took over only the dream's value gets the person's.
    """
    for was, now in ((old, new), (hint(old), hint(new))):
        if was in text:
            return text.replace(was, now)
    return swap_values(text, changed_values(old, new)) if values else text


def _whole_forms(old: str, new: str) -> list[tuple[str, str]]:
    """Both wordings as they are copied: whole, or cut short for the index or for a title."""
    forms = [(old, hint(new)), (hint(old), hint(new)), (clip(old, TITLE_LENGTH), clip(new, TITLE_LENGTH))]
    return [(was.rstrip(_FULL_STOPS), now.rstrip(_FULL_STOPS)) for was, now in forms]


def _without_sentence(text: str, sentence: str) -> str | None:
    """`text` without a sentence that stands by itself in it, and without the brackets after that."""
    before, after = (part.strip() for part in _value(sentence).split(text, maxsplit=1))
    if before[-1:] not in _SEPARATORS or after[:1] not in f"{_SEPARATORS}(":
        return None
    after = after.lstrip(f"{_SEPARATORS} ")
    if not after or after.startswith("("):
        return before.rstrip(f"{_SEPARATORS} ")
    return f"{before} {after}".strip()


def _value(text: str) -> re.Pattern[str]:
    """Finds `text` in any case, but not inside a word, a longer number, a version or a date."""
    return re.compile(
        rf"(?<![A-Za-z0-9])(?<!\d[.:-]){re.escape(text)}(?![A-Za-z0-9])(?![.:-]\d)", re.IGNORECASE
    )


def _cased(now: str, was: str, found: str) -> str:
    """`now`, with its first letter in the case that the text gave to `was`."""
    if found[:1] == was[:1] or not now[1:2].islower():
        return now
    return (now[0].upper() if found[0].isupper() else now[0].lower()) + now[1:]
