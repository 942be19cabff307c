"""What the search benchmarks compare with, and the scratch home that they run in."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_home():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ.pop("DREAMWELL_DATABASE_URL", None)
        os.environ["DREAMWELL_HOME"] = os.path.join(folder, "home")  # noqa: PTH118
        yield Path(folder)


DREAMWELL = (sys.executable, "-m", "dreamwell")


@contextmanager
def answering(command, **variables):
    """A program that answers each line with one line of JSON, as a function."""
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"} | variables
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8", env=environment) as process:

        def ask(line):
            print(" ".join(line.split()), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise SystemExit(f"{' '.join(map(str, command))} stopped")
            return json.loads(answer)

        yield ask


def english(texts):
    import bm25s
    import Stemmer
    from bm25s.stopwords import STOPWORDS_EN_PLUS

    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(
        texts, stopwords=list(STOPWORDS_EN_PLUS), stemmer=stemmer, return_ids=False, show_progress=False
    )


def chinese(texts):
    """Characters and their pairs, with other words whole."""
    return [
        re.findall(r"[一-鿿]|[a-z0-9]+", text.lower()) + re.findall(r"(?=([一-鿿]{2}))", text)
        for text in texts
    ]


class Bm25:
    def __init__(self, texts, tokenize=english):
        import bm25s

        self._tokenize = tokenize
        self._index = bm25s.BM25(k1=1.2, b=0.75)
        self._index.index(tokenize(texts), show_progress=False)

    def scores(self, query):
        return self._index.get_scores(self._tokenize([query])[0] or [""])

    def top(self, query, n):
        return (-self.scores(query)).argsort(kind="stable")[:n].tolist()


def ripgrep(words, folder, *flags):
    """The lines that ripgrep prints for any of the words, in any case."""
    if not shutil.which("rg"):
        raise SystemExit("this benchmark needs ripgrep (`rg`) on the PATH")
    patterns = [part for word in words for part in ("-e", word)]
    command = ["rg", "--no-config", "--ignore-case", "--fixed-strings", *flags, *patterns, "."]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return done.stdout.splitlines()


def ripgrep_ranking(words, folder):
    """The line numbers in the folder's one file, by how many different words of the query each holds."""
    matches = ripgrep(words, folder, "--only-matching", "--line-number", "--no-filename") if words else []
    counts = Counter(int(match.partition(":")[0]) - 1 for match in dict.fromkeys(map(str.lower, matches)))
    return [number for number, _ in counts.most_common()]
