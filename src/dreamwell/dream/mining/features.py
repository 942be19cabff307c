"""The smallest feature of a call that sets the failing ones apart from those that pass."""

from collections.abc import Iterator, Sequence

from dreamwell.dream.mining.failures import Failure
from dreamwell.dream.mining.fixes import Fix
from dreamwell.dream.mining.history import History
from dreamwell.dream.mining.steps import head, named_words
from dreamwell.sessions.shell import Step
from dreamwell.triggers import call_features, step_features

_RELIABLE = 0.8
"""How often a call must fail before it is worth a warning beforehand."""

_Shape = tuple[tuple[str, ...], tuple[str, ...]]
"""Features, and the words to call them by."""


def telling_shape(
    history: History, failures: Sequence[Failure], step: Step | None, fix: Fix | None
) -> _Shape | None:
    ours = {id(failure.attempt) for failure in failures}
    for features, words in _candidates(failures[0], step, fix):
        matched = history.matching(failures[0].attempt.tool, features)
        struck = sum(id(each) in history.failed for each in matched)
        if struck >= _RELIABLE * len(matched) and sum(id(each) in ours for each in matched) * 2 >= len(ours):
            return features, words
    return None


def features_of(step: Step) -> frozenset[str]:
    return step_features((*step.env, *step.raw))


def head_feature(words: Sequence[str]) -> str:
    return "head:" + " ".join((words[0].rpartition("/")[2], *words[1:]))


def _candidates(failure: Failure, step: Step | None, fix: Fix | None) -> Iterator[_Shape]:
    """The broadest first."""
    if step is None:
        given = sorted(each[5:] for each in call_features(failure.attempt.tool, failure.attempt.call.text)[0])
        for word in sorted(named_words(failure.rejection, given), key=failure.rejection.rfind)[-1:]:
            yield (f"word:{word}",), (word,)
        return
    own, whole = features_of(step), head(step)
    if fix and fix.kind == "quoting":
        globs = sorted(each for each in own - features_of(fix.working) if each.startswith("glob:"))
        yield from (((f"word:{whole[0]}", each), whole) for each in globs)
    if failure.is_glob or (fix and fix.kind in ("quoting", "directory", "step", "joiner")):
        return
    named = named_words(failure.rejection, step.words)
    said = set(failure.attempt.result.text.split())
    for word in dict.fromkeys([*named, *(fix.removed if fix else ())]):
        paths = sorted(
            each for each in own if each[:5] == "path:" and each[5:] in said and word.startswith(each[5:])
        )
        feature = paths[0] if paths else f"word:{word.partition('=')[0]}"
        if word not in whole and feature in own:
            yield (*(f"word:{each.rpartition('/')[2]}" for each in whole), feature), (*whole, feature[5:])
    gained = sorted(features_of(fix.working) - own) if fix and fix.kind == "words" else []
    lacks = tuple(f"!{each}" for each in gained if each.startswith(("env:", "word:-")))[:1]
    for end in range(1, len(whole) + 1):
        # Without a word from the error, only the whole command is blamed.
        if set(named) <= set(whole[:end]) and (named or end == len(whole)):
            yield (head_feature(whole[:end]), *lacks), whole[:end]
