"""Whether a cue's words describe a call, an error or a prompt."""

import re

from dreamwell.recall.cues.commands import program_of, simple_commands, starts_of
from dreamwell.recall.cues.globs import literal_pieces, matches_path, matches_word
from dreamwell.recall.cues.grammar import CallPattern
from dreamwell.recall.cues.happening import Happening, ends_of
from dreamwell.triggers import SHELL

_LONGEST = 20_000
_WORD = r"[a-z0-9_@$./:=*'’-]++|[^\x00-\x7f\s]"
_CLAUSE_END = r"[.!?;,](?!\S)|[\n。！？；，]"
_NEGATIONS = {"not", "don't", "don’t", "dont", "never", "no", "without", "不", "别", "勿"}
_ARTICLES = {"a", "an", "the", "this", "that", "my", "our", "last"}


def find_call(pattern: CallPattern, call: Happening) -> int | None:
    """Return which of a shell line's commands the pattern describes, 0 for another call, or None."""
    if not pattern.form:
        commands = simple_commands(call.text) if call.tool == SHELL else []
        return next((at for at, words in enumerate(commands) if _is_command(pattern.words, words)), None)
    if pattern.form == "editing":
        is_match = any(matches_path(pattern.words[0], path) for path in call.paths)
    else:
        is_match = _is_tool_call(pattern.words, call)
    return 0 if is_match else None


def holds_text(text: str, wanted: str, *, whole_words: bool) -> bool:
    """Return whether `wanted` stands in `text`, whatever the case and the spacing.

    A `*` stands for any stretch. With `whole_words`, "test" is not found in "latest".
    """
    text, position = " ".join(text.lower().split()), 0
    stretches = " ".join(wanted.lower().split()).split("*")
    for number, stretch in enumerate(stretches):
        piece = stretch.strip()
        # A star that touches the piece may stand for the rest of its word.
        edges = []
        if whole_words and piece and (number == 0 or stretch.startswith(" ")):
            edges.append(0)
        if whole_words and piece and (number == len(stretches) - 1 or stretch.endswith(" ")):
            edges.append(len(piece))
        position = text.find(piece, position)
        while position >= 0 and any(_cuts_a_word(text, position + edge) for edge in edges):
            position = text.find(piece, position + 1)
        if position < 0:
            return False
        position += len(piece)
    return True


def is_asked_for(pattern: CallPattern, prompt: str) -> bool:
    """Return whether one clause of a prompt asks for the call: "push it" does for `git push`.

    The clause must hold all of `naming_words`, with no "not" before them. Where one word would do, it must
    not be used as a noun, as in "the release notes".
    """
    wanted = naming_words(pattern)
    if not wanted:
        return False
    pieces = [piece for word in wanted for piece in literal_pieces(word)]
    for clause in re.split(_CLAUSE_END, ends_of(prompt).lower()):
        if not all(piece in clause for piece in pieces):
            continue
        words = [word.strip("-:'’").rstrip(".") for word in re.findall(_WORD, clause)]
        places = [_place_of(word, words, pattern) for word in wanted]
        if min(places) < 0 or not _NEGATIONS.isdisjoint(words[: min(places)]):
            continue
        is_noun = len(wanted) == 1 and not pattern.form and places[0] and words[places[0] - 1] in _ARTICLES
        if not is_noun:
            return True
    return False


def naming_words(pattern: CallPattern) -> list[str]:
    """Return the words by which a person would ask for a call. People leave a program's name out."""
    if pattern.form == "editing":
        return [part for part in pattern.words[0].lower().split("/") if literal_pieces(part)][-1:]
    words = [word.lower().strip("-").rstrip(".") for word in pattern.words]
    if pattern.form == "tool":
        # To ask for a commit is not to ask for the tool that fails to make one.
        words = [*words[0].rpartition("__")[2].split("_"), *words[1:]]
        return [word for word in words if literal_pieces(word)]
    return [word for word in words[1:] if literal_pieces(word)] or [program_of(words[0])]


def _place_of(wanted: str, words: list[str], pattern: CallPattern) -> int:
    for place, word in enumerate(words):
        # A file may be named with its folders, or without.
        names = word.split("/") if pattern.form == "editing" and "." in word else [word]
        if any(matches_word(wanted, name) for name in names):
            return place
    return -1


def _is_command(wanted: tuple[str, ...], words: list[str]) -> bool:
    for start in starts_of(words):
        program = words[start].removeprefix("./") if "/" in wanted[0] else program_of(words[start])
        if not matches_word(wanted[0].removeprefix("./"), program):
            continue
        # Each wanted word is looked for after the one before it, since they share the iterator.
        rest = iter(words[start + 1 :])
        if all(any(_is_word(pattern, word) for word in rest) for pattern in wanted[1:]):
            return True
    return False


def _is_word(pattern: str, word: str) -> bool:
    if word.startswith("-") and matches_word(pattern, word.partition("=")[0]):
        return True
    return matches_word(pattern, word) or matches_word(pattern, word.removeprefix("./").removesuffix("/"))


def _is_tool_call(wanted: tuple[str, ...], call: Happening) -> bool:
    name, *arguments = wanted
    tool = call.tool.lower()
    if call.tool == SHELL or not (matches_word(name, tool) or matches_word(name, tool.rpartition("__")[2])):
        return False
    return all(holds_text(call.text[:_LONGEST], word, whole_words=True) for word in arguments)


def _cuts_a_word(text: str, position: int) -> bool:
    """Chinese has no spaces, so only words of ASCII letters and digits can be cut."""
    pair = text[max(position - 1, 0) : position + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()
