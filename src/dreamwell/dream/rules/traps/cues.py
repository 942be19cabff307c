"""The cues that a trap's trigger comes to in words. Each is replayed before it is offered."""

from dreamwell.dream.proposal import Expectation, ProposedCue
from dreamwell.markdown import as_code
from dreamwell.triggers import SHELL, Trigger

_ERROR_WORDS = 10


def cues_for(trigger: Trigger) -> tuple[ProposedCue, ...]:
    """Return a stop for a call that nearly always fails, and a cue on the error."""
    texts = []
    if call := _failing_call(trigger):
        texts.append(f"before {call}")
    if error := _steady_words(trigger.errors[0]) if trigger.errors else "":
        texts.append(f"on error {as_code(error)}")
    return tuple(map(ProposedCue, texts))


def stop_until_prepared(expectation: Expectation | None) -> tuple[ProposedCue, ...]:
    """Return a stop for a call that passes only once another has run, if the trap is of that sort."""
    if not (expectation and expectation.guarded and expectation.do):
        return ()
    guarded, preparation = (
        as_code(call.replace("…", "")) for call in (expectation.guarded, expectation.do[0])
    )
    return (ProposedCue(f"before {guarded} unless after {preparation}"),)


def _failing_call(trigger: Trigger) -> str:
    """Return the call as a cue names it, or "" if words cannot tell it from the calls that pass."""
    words = []
    for feature in trigger.features:
        kind, _, value = feature.partition(":")
        if kind not in ("head", "word", "path"):
            return ""
        words.append(f"{value}/*" if kind == "path" else value)
    if not words:
        return ""
    if trigger.tool == SHELL:
        return as_code(" ".join(words))
    return f"tool {as_code(' '.join([trigger.tool, *words]))}"


def _steady_words(signature: str) -> str:
    """Return the start of an error, with a star for each stretch that holds a path or a number."""
    words: list[str] = []
    for word in signature.split()[:_ERROR_WORDS]:
        if "/" not in word and "0" not in word:
            words.append(word)
        elif words[-1:] != ["*"]:
            words.append("*")
    return " ".join(words).strip("* ")
