"""The documents behind a wiki, as text. A transcript among them reads as a conversation."""

import time
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.documents.corpora import read_document
from dreamwell.errors import BadInput, NotFound
from dreamwell.progress import Progress, Skipped, silent
from dreamwell.redaction import redact
from dreamwell.search.corpus import index_corpus, list_documents
from dreamwell.search.links import search_documents
from dreamwell.sessions.events import Event
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.transcript import ReadPosition, read_transcript
from dreamwell.settings import load_settings
from dreamwell.text import clip, squeeze
from dreamwell.wiki.markdown import digest

_OPEN_DOCUMENTS = 400
_TRANSCRIPTS = (".jsonl", ".json", ".ndjson", ".traj")
_SHOWN_OF_A_FAILURE = 300


class WikiSources:
    """A folder's documents, freshly indexed. A wiki inside the folder is not one of them."""

    def __init__(self, database: Database, folder: Path, wiki: Path, progress: Progress = silent) -> None:
        report = index_corpus(database, folder, progress)
        self._database, self.corpus = database, report.corpus
        self.patterns = load_settings(database.home).redact
        folder = self.corpus.folder
        own = f"{wiki.relative_to(folder).as_posix()}/" if wiki.is_relative_to(folder) else "/"
        self.documents = {
            document.path: document
            for document in list_documents(self.corpus)
            if not document.path.startswith(own)
        }
        self.size = sum(document.size for document in self.documents.values())
        self.hash = digest([(path, document.hash) for path, document in self.documents.items()])
        self.skipped = list(report.skipped)
        self.text = lru_cache(_OPEN_DOCUMENTS)(self._text)

    def find(self, query: str, limit: int) -> list[str]:
        """Return the documents that match, best first."""
        hits = search_documents(self._database, self.corpus, query, 3 * limit)
        return list(dict.fromkeys(hit.source for hit in hits if hit.source in self.documents))[:limit]

    def _text(self, path: str) -> str | None:
        """Return a document's text, or None if there is none. One that cannot be read joins `skipped`."""
        if path not in self.documents:
            return None
        try:
            conversation = path.lower().endswith(_TRANSCRIPTS) and _conversation(self.corpus.folder / path)
            if conversation:
                return "\n".join(redact(line, self.patterns) if line else "" for line in conversation)
            return read_document(self.corpus, path)
        except (BadInput, NotFound) as error:
            self.skipped.append(Skipped(path, str(error)))
            return None


def _conversation(file: Path) -> list[str]:
    """Return a transcript with a line for each of the file's, so that citations keep their meaning."""
    try:
        readings = read_transcript(TranscriptFile(file.name, file), ReadPosition(), ())
        events = [event for reading in readings for event in reading.take()]
    except BadInput:
        return []
    lines: dict[int, list[str]] = defaultdict(list)
    for line, said in _turns(events):
        lines[line].append(said)
    return [" ".join(lines.get(line, ())) for line in range(1, max(lines, default=1) + 1)]


def _turns(events: list[Event]) -> Iterable[tuple[int, str]]:
    """Yield what was said and what failed, each with its line. The first turn bears the date."""
    calls = {event.call: event.text for event in events if event.kind == "call"}
    started = next((event.time for event in events if event.time), None)
    day = time.strftime(" (%Y-%m-%d)", time.gmtime(started)) if started else ""
    for event in events:
        if event.kind == "message" and event.origin in ("user", "assistant") and event.text.strip():
            yield event.line, f"{event.origin.capitalize()}{day}: {squeeze(event.text)}"
            day = ""
        elif event.outcome == "failed" and event.origin == "tool":
            call, error = (
                clip(text, _SHOWN_OF_A_FAILURE) for text in (calls.get(event.call, ""), event.text)
            )
            yield event.line, f"Failed: {call} → {error}"
