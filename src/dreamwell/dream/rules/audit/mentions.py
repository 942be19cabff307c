"""Short claims that a person spoke of again, in words that no rule can read.

A taste may have changed, or a task be done. That takes an understanding of the sentence, so it is a lead.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from dreamwell.dream.prose.sentences import asks, cue
from dreamwell.dream.prose.subjects import words
from dreamwell.dream.rules.audit.claimed import Clause
from dreamwell.dream.rules.audit.ruling import Ruling, Said, quoting

_MOST_WORDS = 8
_LONGEST_SENTENCE = 200
_LEAST_OF_SENTENCE = 0.4
"""A long sentence holds a few words of many claims by chance."""
_OF_CHANGE = cue("now, no longer, anymore, used to, instead, these days, 现在, 不再, 已经, 改成")
_OF_ONESELF = cue("i, i've, i'm, we, we've, 我")
_OWNER = words("user to-do todo 用户")


def check(clauses: Sequence[Clause], typed: Sequence[Said]) -> Iterator[Ruling]:
    by_word: dict[str, list[tuple[Clause, int]]] = defaultdict(list)
    for clause in clauses:
        about = words(clause.text) - _OWNER
        if 2 <= len(about) <= _MOST_WORDS:
            for word in about:
                by_word[word].append((clause, len(about)))
    if not by_word:
        return
    latest: dict[Clause, Said] = {}
    for source in typed:
        share = _share_needed(source.text)
        if share is None:
            continue
        spoken = words(source.text)
        shared = Counter(entry for word in spoken for entry in by_word.get(word, ()))
        for (clause, size), held in shared.items():
            if held >= max(2, share * size, len(spoken) * _LEAST_OF_SENTENCE):
                latest[clause] = source
    for clause, source in latest.items():
        yield Ruling(clause.target, "doubted", (source,), quoting(source), clause.text)


def _share_needed(sentence: str) -> float | None:
    """How much of a claim's words the sentence must repeat to be worth a look, if it can be at all."""
    if len(sentence) > _LONGEST_SENTENCE or asks(sentence):
        return None
    if _OF_CHANGE(sentence):
        return 0.6
    return 1.0 if _OF_ONESELF(sentence) else None
