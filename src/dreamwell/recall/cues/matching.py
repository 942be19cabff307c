"""Whether a cue's words describe a call, or stand in an error or a prompt."""

from dreamwell.recall.cues.commands import program_of, simple_commands, starts_of
from dreamwell.recall.cues.globs import matches_path, matches_word
from dreamwell.recall.cues.grammar import CallPattern
from dreamwell.recall.cues.happening import Happening
from dreamwell.triggers import SHELL

_LONGEST = 20_000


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


def branch_at(call: Happening, place: int) -> str:
    """Return the branch on which one of a shell line's commands runs. An earlier one may have changed it."""
    branch = call.branch
    if call.tool != SHELL:
        return branch
    for words in simple_commands(call.text)[:place]:
        names = [word for word in words[2:] if not word.startswith("-")]
        if words[:2] in (["git", "switch"], ["git", "checkout"]) and names and "--" not in words:
            branch = names[0]
    return branch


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
