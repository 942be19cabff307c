"""The smallest feature of a call that sets the failing ones apart from those that pass."""

from collections.abc import Iterator, Sequence

from dreamwell.dream.rules.traps.failures import FailedCall
from dreamwell.dream.rules.traps.fixes import Fix
from dreamwell.dream.rules.traps.history import CallHistory
from dreamwell.dream.rules.traps.steps import head, named_words
from dreamwell.sessions.shell import Step
from dreamwell.triggers import call_features, step_features

_RELIABLE = 0.8
"""How often a call must fail before it is worth a warning beforehand."""

_Shape = tuple[tuple[str, ...], tuple[str, ...]]
"""Features, and the words to call them by."""


def telling_shape(
    history: CallHistory, failures: Sequence[FailedCall], step: Step | None, fix: Fix | None
) -> _Shape | None:
    """Return the broadest shape of call that nearly always fails and covers half of these failures."""
    example = failures[0]
    if example.attempt.steps:
        shapes = _command_shapes(example, step, fix) if step else iter(())
    else:
        shapes = _tool_shapes(example)
    ours = {id(failure.attempt) for failure in failures}
    for features, words in shapes:
        matched = {id(call) for call in history.matching(example.attempt.tool, features)}
        is_reliable = len(matched & history.failed) >= _RELIABLE * len(matched)
        if is_reliable and len(matched & ours) * 2 >= len(ours):
            return features, words
    return None


def features_of(step: Step) -> frozenset[str]:
    return step_features((*step.env, *step.raw))


def head_feature(words: Sequence[str]) -> str:
    return "head:" + " ".join((words[0].rpartition("/")[2], *words[1:]))


def _tool_shapes(failure: FailedCall) -> Iterator[_Shape]:
    """Yield the argument that the tool's rejection names last."""
    (features,) = call_features(failure.attempt.tool, failure.attempt.call.text)
    given = sorted(feature.removeprefix("word:") for feature in features)
    if named := named_words(failure.rejection, given):
        word = max(reversed(named), key=failure.rejection.rfind)
        yield (f"word:{word}",), (word,)


def _command_shapes(failure: FailedCall, step: Step, fix: Fix | None) -> Iterator[_Shape]:
    """Yield the shapes that the failing step has, the broadest first."""
    own, command = features_of(step), head(step)
    if fix and fix.kind == "quoting":
        for feature in sorted(own - features_of(fix.working)):
            if feature.startswith("glob:"):
                yield (f"word:{command[0]}", feature), command
    if failure.is_glob or (fix and fix.kind not in ("words", "instead")):
        return

    named = named_words(failure.rejection, step.words)
    command_features = [f"word:{word.rpartition('/')[2]}" for word in command]
    for word in dict.fromkeys([*named, *(fix.removed if fix else ())]):
        feature = _feature_for(word, own, failure.attempt.result.text)
        if word not in command and feature in own:
            yield (*command_features, feature), (*command, feature.partition(":")[2])

    gained = sorted(features_of(fix.working) - own) if fix and fix.kind == "words" else []
    lacks = [f"!{feature}" for feature in gained if feature.startswith(("env:", "word:-"))][:1]
    # Without a word from the error, only the whole command is blamed.
    for end in range(1 if named else len(command), len(command) + 1):
        if set(named) <= set(command[:end]):
            yield (head_feature(command[:end]), *lacks), command[:end]


def _feature_for(word: str, features: frozenset[str], output: str) -> str:
    """Return the feature for a word of the call: a folder of it that the output names, or the word."""
    said = set(output.split())
    for feature in sorted(features):
        kind, _, path = feature.partition(":")
        if kind == "path" and path in said and word.startswith(path):
            return feature
    return f"word:{word.partition('=')[0]}"
