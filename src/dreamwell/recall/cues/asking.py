"""Whether a prompt asks for the call that a cue would stop.

This goes by the words and their places alone, so it can be wrong. Either mistake is cheap: the lesson comes
with the prompt and no stop, or the call is stopped once.
"""

import re
from functools import lru_cache

from dreamwell.recall.cues.commands import program_of
from dreamwell.recall.cues.globs import literal_pieces, matches_word
from dreamwell.recall.cues.grammar import CallPattern
from dreamwell.recall.cues.happening import ends_of

_WORD = r"[a-z0-9_@$./:=*'’-]++|[^\x00-\x7f\s]"
_CLAUSE_END = r"[.!?;,](?!\S)|[\n。！？；，]"
_NOT_ASKING = {
    *("not", "don't", "don’t", "dont", "never", "no", "without", "avoid", "不", "别", "勿"),
    *("did", "before", "after", "why"),
}
_REACH = 3
"""How many words before the call's own one of those may stand."""
_BEFORE_A_VERB = {"and", "then", "please", "just", "now", "also", "yes", "ok", "you", "to", "let's", "lets"}
_ARTICLES = {"a", "an", "the"}
_RUNNERS = ("run", "exec")


def is_asked_for(pattern: CallPattern, prompt: str) -> bool:
    """Return whether one clause of a prompt asks for the call, as "push it" does for `git push`."""
    names = naming_words(pattern)
    clauses: set[str] = set()
    for name in names:
        clauses.update(_clauses_with(max(literal_pieces(name), key=len), prompt))
    return any(_clause_asks(pattern, names, _words_of(clause, pattern)) for clause in clauses)


def naming_words(pattern: CallPattern) -> list[str]:
    """Return the words by which a person would name a call. People leave a program's name out."""
    words = [word.lower().strip("-").rstrip(".") for word in pattern.words]
    if pattern.form == "editing":
        words = [part for part in words[0].split("/") if literal_pieces(part)][-1:]
    elif pattern.form == "tool":
        # To ask for a commit is not to ask for the tool that fails to make one.
        words = [*words[0].rpartition("__")[2].split("_"), *words[1:]]
    else:
        arguments = [word for word in words[1:] if literal_pieces(word) and word not in _RUNNERS]
        words = arguments or [program_of(words[0])]
    return [word for word in words if literal_pieces(word)]


@lru_cache(maxsize=16)
def _clauses_with(piece: str, prompt: str) -> list[str]:
    """Cached, since many cues may share a word and each asks about the same prompt."""
    text, clauses = _clauses_of(prompt)
    return [clause for clause in clauses if piece in clause] if piece in text else []


@lru_cache(maxsize=1)
def _clauses_of(prompt: str) -> tuple[str, list[str]]:
    text = ends_of(prompt).lower()
    return text, re.split(_CLAUSE_END, text)


def _words_of(clause: str, pattern: CallPattern) -> list[str]:
    words = []
    for found in re.findall(_WORD, clause):
        word = found.strip("-:'’").rstrip(".")
        words.append(word)
        # A file may be named with its folders, and "force-push" is two words.
        if "/" in word and pattern.form == "editing":
            words += word.split("/")
        elif "-" in word and not found.startswith("-"):
            words += word.split("-")
    return words


def _clause_asks(pattern: CallPattern, names: list[str], words: list[str]) -> bool:
    """A clause asks for a call if it spells it out, or uses one of a command's words as its verb."""
    places = {}
    for name in names:
        found = [place for place, word in enumerate(words) if matches_word(name, word)]
        if found:
            places[name] = found[0]
    if not places:
        return False
    first = min(places.values())
    if not _NOT_ASKING.isdisjoint(words[max(first - _REACH, 0) : first]):
        return False
    is_whole = len(places) == len(set(names))
    if pattern.form:
        return is_whole
    if is_whole and (
        len(names) > 1 or program_of(pattern.words[0].lower()) in map(program_of, words[:first])
    ):
        return True
    # To ask for a push is not to ask for a forced one.
    flags = {word.lower().strip("-") for word in pattern.words if word.startswith("-")}
    return flags <= places.keys() and any(_is_the_job(words, place) for place in places.values())


def _is_the_job(words: list[str], place: int) -> bool:
    """Return whether the word says what to do: "and push", or "cut a release" but not "the release notes"."""
    if place == 0 or words[place - 1] in (*_BEFORE_A_VERB, *_RUNNERS) or not words[place - 1].isascii():
        return True
    return words[place - 1] in _ARTICLES and place == len(words) - 1
