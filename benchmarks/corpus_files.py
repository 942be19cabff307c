"""A folder of made-up documents whose words are as frequent as those of real text."""

import json
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np

MEAN_BYTES = 4860
_PER_FOLDER = 1000
_RARE_WORDS = 1_000_000
_RARE_SHARE = 0.03


def generate(data, folder, files):
    """The same `files` documents every time, a thousand to a subfolder."""
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(partial(_subfolder, data, folder, files), range(0, files, _PER_FOLDER)))


@cache
def _urn(data):
    """Words to draw from: running text with its capitals and punctuation, and a long Zipf tail of names."""
    benchmarks = data / "benchmarks"
    passages = json.loads((benchmarks / "multihop" / "musique_train_corpus.json").read_bytes())
    texts = [passage["text"] for passage in passages]
    texts += [
        path.read_text(encoding="utf-8") for path in sorted((benchmarks / "cuad" / "contracts").iterdir())
    ]
    common = [word for text in texts for word in text.split()]
    common += [".\n\n"] * (len(common) // 80)
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    digits = np.random.default_rng(0).integers(len(syllables), size=(_RARE_WORDS, 4)).tolist()
    rare = ["".join(syllables[digit] for digit in row).title() for row in digits]
    return (
        np.array(common + rare, dtype=object),
        len(common),
        sum(map(len, (w.encode() for w in common))) / len(common),
    )


def _subfolder(data, folder, files, first):
    urn, common, letters = _urn(data)
    random = np.random.default_rng(first)
    count = min(_PER_FOLDER, files - first)
    # Most files are short and a few are long.
    lengths = random.lognormal(0, 0.9, count)
    lengths = (lengths / lengths.mean() * MEAN_BYTES / (letters + 1.09)).astype(int) + 8
    draws = random.integers(common, size=lengths.sum())
    rare = random.random(len(draws)) < _RARE_SHARE
    draws[rare] = common + (_RARE_WORDS ** random.random(rare.sum())).astype(int) - 1
    words = urn[draws].tolist()
    titles = urn[common + random.integers(_RARE_WORDS // 10, size=(count, 2))]
    subfolder = folder / f"{first // _PER_FOLDER:03}"
    subfolder.mkdir(parents=True)
    start = 0
    for number, (length, title) in enumerate(zip(lengths.tolist(), titles, strict=True), first):
        text = f"# {' '.join(title)}\n\n{' '.join(words[start : start + length])}\n"
        (subfolder / f"{number:06}.md").write_bytes(text.encode())
        start += length
