"""Reading a cue, such as ``before `make release` on branch `main` unless after `make codegen` ``."""

from functools import lru_cache
from typing import Literal, NamedTuple

from dreamwell.errors import BadInput
from dreamwell.markdown import as_code, code_spans, outside_code_spans
from dreamwell.recall.cues.commands import simple_commands
from dreamwell.recall.cues.globs import literal_pieces

Moment = Literal["before", "after", "on error", "on prompt"]
CallForm = Literal["", "editing", "tool"]

_LONGEST = 400
_FORMS: tuple[CallForm, ...] = ("", "editing", "tool")
_MOMENTS = "`before`, `after`, `on error` or `on prompt`"


class CallPattern(NamedTuple):
    form: CallForm
    """Empty for a shell command."""
    text: str
    words: tuple[str, ...]
    """A command's words, a path's one glob, or a tool's name and the words of its arguments."""

    def __str__(self) -> str:
        return f"{self.form} {as_code(self.text)}".lstrip()


class Cue(NamedTuple):
    moment: Moment
    call: CallPattern | None = None
    """For `before` and `after`."""
    text: str = ""
    """For `on error` and `on prompt`."""
    branches: tuple[str, ...] = ()
    """It holds on any branch that one of these globs matches, or with none, everywhere."""
    unless_after: tuple[CallPattern, ...] = ()

    def __str__(self) -> str:
        parts = [f"{self.moment} {self.call or as_code(self.text)}"]
        parts += [f"on branch {as_code(branch)}" for branch in self.branches]
        parts += [f"unless after {call}" for call in self.unless_after]
        return " ".join(parts)


@lru_cache(maxsize=4096)
def parse_cue(written: str) -> Cue:
    """Return the cue that follows a `Cue:` label. Raises `BadInput`, saying what is wrong with it."""
    if len(written) > _LONGEST:
        raise BadInput(f"it is longer than {_LONGEST} characters")
    spans = code_spans(written)
    *phrases, rest = (_phrase(piece) for piece in outside_code_spans(written))
    if not spans:
        raise BadInput(f"it needs {_MOMENTS}, and then something in backticks")
    if not all(spans):
        raise BadInput("it has nothing between two backticks")
    cue = _moment(phrases[0], spans[0])
    for phrase, span in zip(phrases[1:], spans[1:], strict=True):
        if phrase == "on branch":
            cue = cue._replace(branches=(*cue.branches, span))
        elif call := _call(phrase, "unless after", span):
            cue = cue._replace(unless_after=(*cue.unless_after, call))
        else:
            raise BadInput(f"“{phrase or span}” is no condition; there are `on branch` and `unless after`")
    if rest:
        raise BadInput(f"it goes on with “{rest}”, which is no condition")
    return cue


def valid_cues(written: tuple[str, ...]) -> list[Cue]:
    """Return those of a claim's cues that can be read. `doctor` and the dream name the others."""
    cues = []
    for text in written:
        try:
            cues.append(parse_cue(text))
        except BadInput:
            continue
    return cues


def _phrase(text: str) -> str:
    return " ".join(text.lower().strip(" ,.，。").split()).removeprefix("and ")


def _moment(phrase: str, span: str) -> Cue:
    if phrase in ("on error", "on prompt"):
        if not any(piece.strip() for piece in literal_pieces(span)):
            raise BadInput(f"`{span}` would match anything")
        return Cue("on error" if phrase == "on error" else "on prompt", text=span)
    if call := _call(phrase, "before", span):
        return Cue("before", call)
    if call := _call(phrase, "after", span):
        return Cue("after", call)
    raise BadInput(f"“{phrase}” is no moment; a cue starts with {_MOMENTS}")


def _call(phrase: str, opening: str, span: str) -> CallPattern | None:
    """Return the call that `span` describes, or None if the phrase is not `opening` and a form of call."""
    form = next((form for form in _FORMS if phrase == f"{opening} {form}".strip()), None)
    if form is None:
        return None
    if form == "editing":
        return CallPattern(form, span, (span.replace("\\", "/"),))
    if form == "tool":
        return CallPattern(form, span, tuple(span.lower().split()))
    commands = simple_commands(span)
    if len(commands) != 1:
        raise BadInput(f"`{span}` is not one simple command; leave out `&&`, `|`, `;` and brackets")
    return CallPattern(form, span, tuple(commands[0]))
