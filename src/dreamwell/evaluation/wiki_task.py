"""The wiki task: the same questions with search alone, the wiki alone, and both."""

import posixpath
import re
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import msgspec

from dreamwell.encoding import decode
from dreamwell.errors import BadInput
from dreamwell.evaluation.database_task import PROMPTS
from dreamwell.evaluation.plan import QUERIES, EvaluationPlan, Run
from dreamwell.evaluation.searched import Documents, SessionsAndNotes, from_line
from dreamwell.tasks.prompts import fence, render
from dreamwell.wiki import tuning
from dreamwell.wiki.index import INDEX
from dreamwell.wiki.log import LOG, read_log

_PART = 8_000
_WIKI_MOVE = (
    "- `read`: the text is the path of a page of the wiki, which maps the documents. Its index is below."
)
_PLACE = re.compile(
    r"(?P<path>.*?)(?:(?::|#L)(?P<line>\d{1,9})(?:-L\d++)?)?(?:@(?P<offset>\d{1,9}))?", re.DOTALL
)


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

    def __init__(self, plan: EvaluationPlan, searched: Documents | SessionsAndNotes) -> None:
        self._plan, self.searched = plan, searched
        self._pages = read_pages(Path(plan.wiki))

    def _has(self, run: Run, means: str) -> bool:
        """Whether the run's arm has the `search`, or the `wiki`."""
        return self._plan.arms[run.arm].kind in (means, "search and wiki")

    def instructions(self, run: Run) -> str:
        every = {"search": self.searched.moves, "wiki": _WIKI_MOVE}
        moves = "\n".join(text for means, text in every.items() if self._has(run, means))
        return render(PROMPTS / "wiki.md", queries=QUERIES, moves=moves)

    def opening(self, run: Run) -> list[str]:
        index = [fence(INDEX, self.look(run, "read", INDEX))] if self._has(run, "wiki") else []
        return [*index, fence("question", self._plan.wiki_questions[len(run.done)].question)]

    def look(self, run: Run, action: str, text: str) -> str:
        if action == "read":
            return self._read(run, text.strip())
        if not self._has(run, "search"):
            raise BadInput("there is no search here; read the wiki's pages")
        return "\n\n".join(self.searched.search(text)) or "(nothing found)"

    def _read(self, run: Run, wanted: str) -> str:
        """Return a part of a page or a source, from `PATH`, `PATH:LINE` or a citation, with any `@OFFSET`."""
        place = _PLACE.fullmatch(re.sub(r", (?:as of \d|undated).*", "", wanted))
        assert place
        path, line, start = place["path"], int(place["line"] or 0), int(place["offset"] or 0)
        text = self._page(path) if self._has(run, "wiki") else None
        if text is not None:
            text = from_line(text, line)
        elif self._has(run, "search"):
            text = self.searched.text_from(path, line)
        if text is None:
            raise BadInput(f"there is nothing to read at {path}")
        end = start + _PART
        if end < len(text):
            return f"{text[start:end]}\n(it goes on: read {path}{f':{line}' if line else ''}@{end})"
        return text[start:] or "(past the end)"

    def _page(self, path: str) -> str | None:
        """Return the page that a path names, as a link on any page would write it."""
        page = posixpath.normpath(f"/{unquote(path.partition('#')[0])}").lstrip("/")
        return self._pages.get(path) or self._pages.get(page) or self._pages.get(f"topics/{page}")

    def judge(self, run: Run, answer: str) -> tuple[float, float]:
        """Score an answer by the facts that it holds, as `wiki tune` scores a page."""
        facts = self._plan.wiki_questions[len(run.done)].facts
        share = sum(tuning.holds([answer], fact) for fact in facts) / len(facts)
        return share, share
