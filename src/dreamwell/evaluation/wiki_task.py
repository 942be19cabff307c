"""The wiki task: the same questions with search alone, the wiki alone, and both."""

import posixpath
import re
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import msgspec

from dreamwell.database.connection import Database
from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.evaluation.database_task import PROMPTS
from dreamwell.evaluation.plan import QUERIES, EvaluationPlan, Run
from dreamwell.progress import Progress
from dreamwell.search.links import search_documents
from dreamwell.tasks.prompts import fence, render
from dreamwell.wiki import tuning
from dreamwell.wiki.index import INDEX
from dreamwell.wiki.log import LOG, read_log
from dreamwell.wiki.sources import WikiSources
from dreamwell.wiki.statements import source_at

_HITS = 8
_PART = 8_000
_MOVES = {
    "search": "- `search`: the text is keywords. You get the best passages of the documents.\n"
    "- `read`: the text is a document's path, or PATH:LINE to start at a line.",
    "wiki": "- `read`: the text is the path of a page of the wiki, which maps the documents. "
    "Its index is below.",
}


class WikiMove(msgspec.Struct, kw_only=True):
    reasoning: str = ""
    action: Literal["search", "read", "answer"]
    text: str


def read_pages(wiki: Path) -> dict[str, str]:
    found = (file for file in sorted(wiki.rglob("*.md")) if file.is_file() and not file.is_symlink())
    pages = {file.relative_to(wiki).as_posix(): decode(file.read_bytes()).text for file in found}
    if INDEX not in pages:
        raise BadInput(f"{wiki} is no wiki: it has no {INDEX}")
    return pages


def documents_of(wiki: Path, pages: dict[str, str]) -> Path:
    named = read_log(pages.get(LOG, "")).sources
    if not named or not (wiki / named).is_dir():
        raise BadInput(f"cannot tell where the documents of {wiki} are; give --documents")
    return wiki / named


class WikiTask:
    move = WikiMove

    def __init__(self, plan: EvaluationPlan, database: Database, progress: Progress) -> None:
        self._plan, self._database = plan, database
        self._pages = read_pages(Path(plan.wiki))
        self.sources = WikiSources(database, Path(plan.documents), Path(plan.wiki), progress)
        if not self.sources.documents:
            raise BadInput(f"found no documents in {plan.documents}")

    def _has(self, run: Run, means: str) -> bool:
        """Whether the run's arm has the `search`, or the `wiki`."""
        return self._plan.arms[run.arm].kind in (means, "search and wiki")

    def instructions(self, run: Run) -> str:
        moves = "\n".join(text for means, text in _MOVES.items() if self._has(run, means))
        return render(PROMPTS / "wiki.md", queries=QUERIES, moves=moves)

    def opening(self, run: Run) -> list[str]:
        index = [fence(INDEX, self.look(run, "read", INDEX))] if self._has(run, "wiki") else []
        return [*index, fence("question", self._plan.wiki_questions[len(run.done)].question)]

    def look(self, run: Run, action: str, text: str) -> str:
        if action == "read":
            return self._read(run, text.strip())
        if not self._has(run, "search"):
            raise BadInput("there is no search here; read the wiki's pages")
        hits = search_documents(self._database, self.sources.corpus, text, 5 * _HITS)
        shown = [
            f"{hit.source}:{hit.line}\n{hit.text}" for hit in hits if hit.source in self.sources.documents
        ]
        return "\n\n".join(shown[:_HITS]) or "(nothing found)"

    def _read(self, run: Run, wanted: str) -> str:
        """Return a part of a page or document, from `PATH`, `PATH:LINE`, `PATH@OFFSET` or a citation."""
        place = re.search(r"(:|@|#L)(\d{1,9})(?:-L\d++)?$", wanted)
        path = wanted[: place.start()] if place else wanted
        # As a link on any page would write it.
        page = posixpath.normpath(f"/{unquote(path.partition('#')[0])}").lstrip("/")
        text = self._pages.get(path) or self._pages.get(page) if self._has(run, "wiki") else None
        if text is None and self._has(run, "search"):
            cited = source_at("topics/page.md", self.sources.base, path)
            source = self.sources.read(cited or path)
            text = source.original if source else None
        if text is None:
            raise BadInput(f"there is nothing to read at {path}")
        start = int(place[2]) if place else 0
        if place and place[1] != "@":
            start = sum(len(line) + 1 for line in text.split("\n")[: max(start - 1, 0)])
        end = start + _PART
        if end < len(text):
            return f"{text[start:end]}\n(it goes on: read {path}@{end})"
        return text[start:] or "(past the end)"

    def judge(self, run: Run, answer: str) -> tuple[float, float]:
        """Score an answer by the facts that it holds, as `wiki tune` scores a page."""
        facts = self._plan.wiki_questions[len(run.done)].facts
        share = sum(tuning.holds([answer], fact) for fact in facts) / len(facts)
        return share, share
