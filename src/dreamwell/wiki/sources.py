"""The folder of documents behind a wiki. A transcript among them reads as a conversation.

`StoreSources` has the same shape, for a store's sessions and notes.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from dreamwell.database.connection import Database
from dreamwell.documents.corpora import read_document
from dreamwell.errors import BadInput, NotFound
from dreamwell.notes.front_matter import parse_front_matter
from dreamwell.progress import Progress, Skipped, silent
from dreamwell.redaction import redact
from dreamwell.search.corpus import index_corpus, list_documents
from dreamwell.search.links import search_documents
from dreamwell.sessions.events import Event
from dreamwell.sessions.files import TranscriptFile
from dreamwell.sessions.transcript import ReadPosition, read_transcript
from dreamwell.settings import load_settings
from dreamwell.text import clip, squeeze
from dreamwell.wiki.conversation import day_of
from dreamwell.wiki.markdown import digest
from dreamwell.wiki.reading import order_in, read_plain, read_source
from dreamwell.wiki.source import Source
from dreamwell.wiki.store_sources import StoreSources

_OPEN_DOCUMENTS = 1200
_TRANSCRIPTS = (".jsonl", ".json", ".ndjson", ".traj")
_SHOWN_OF_A_FAILURE = 300
_FOLDER_FILES = ("_category_.json", "_category_.yml", "_index.md", "index.md", "index.mdx", "README.md")
"""Those that may say where their folder stands among its neighbours."""


class WikiSources:
    """A folder's documents, freshly indexed. A wiki inside the folder is not one of them."""

    def __init__(self, database: Database, folder: Path, wiki: Path, progress: Progress = silent) -> None:
        report = index_corpus(database, folder, progress)
        self._database, self.corpus = database, report.corpus
        self.patterns = load_settings(database.home).redact
        folder = self.corpus.folder
        self.name = self.corpus.name
        self.base = _relative(folder, wiki)
        """What a citation's link starts with, as seen from the wiki's folder."""
        own = f"{wiki.relative_to(folder).as_posix()}/" if wiki.is_relative_to(folder) else "/"
        self.documents = {
            document.path: document
            for document in list_documents(self.corpus)
            if not document.path.startswith(own)
        }
        self.size = sum(document.size for document in self.documents.values())
        self.hash = digest([(path, document.hash) for path, document in self.documents.items()])
        self.skipped = list(report.skipped)
        self.read = lru_cache(_OPEN_DOCUMENTS)(self._read)
        self.folder_order = lru_cache(None)(self._folder_order)

    def find(self, query: str, limit: int) -> list[str]:
        """Return the documents that match, best first."""
        hits = search_documents(self._database, self.corpus, query, 3 * limit)
        return list(dict.fromkeys(hit.source for hit in hits if hit.source in self.documents))[:limit]

    def _read(self, path: str) -> Source | None:
        """Return a document, or None if there is none. One that cannot be read joins `skipped`."""
        if path not in self.documents:
            return None
        try:
            if path.lower().endswith(_TRANSCRIPTS) and (conversation := self._conversation(path)):
                return conversation
            return read_source(path, read_document(self.corpus, path))
        except (BadInput, NotFound) as error:
            self.skipped.append(Skipped(path, str(error)))
            return None

    def _folder_order(self, folder: str) -> float | None:
        """Return the place that a folder is given among its neighbours, if any."""
        for name in _FOLDER_FILES:
            source = self.read(f"{folder}/{name}")
            if source and name.startswith("_category_"):
                lines = source.original.replace(",", "\n").strip("{} \n").split("\n")
                return order_in(parse_front_matter(["---", *filter(None, map(str.strip, lines)), "---"]))
            if source and source.order is not None:
                return source.order
        return None

    def _conversation(self, path: str) -> Source | None:
        """Return a transcript with a line for each of the file's, so that citations keep their meaning."""
        file = self.corpus.folder / path
        try:
            readings = read_transcript(TranscriptFile(file.name, file), ReadPosition(), ())
            events = [event for reading in readings for event in reading.take()]
        except BadInput:
            return None
        said: dict[int, list[str]] = defaultdict(list)
        for line, turn in _turns(events):
            said[line].append(redact(turn, self.patterns))
        lines = [" ".join(said.get(line, ())) for line in range(1, max(said, default=1) + 1)]
        source = read_plain(path, "\n".join(lines))
        days = {event.line: day_of(event.time) for event in events if event.time}
        for passage in source.passages:
            passage.date = days.get(source.line_at(passage.start), "")
        return replace(source, is_date_stated=bool(days))


AnySources = WikiSources | StoreSources


def _relative(folder: Path, start: Path) -> str:
    """Return the way from `start` to `folder`, so that the two can move together."""
    # On Windows there is no way from one drive to another.
    if folder.anchor != start.anchor:
        return folder.as_posix()
    return Path(os.path.relpath(folder, start)).as_posix()


def _turns(events: list[Event]) -> Iterable[tuple[int, str]]:
    """Yield what was said and what failed, each with its line. The first turn bears the date."""
    calls = {event.call: event.text for event in events if event.kind == "call"}
    started = next((event.time for event in events if event.time), None)
    day = f" ({day_of(started)})" if started else ""
    for event in events:
        if event.kind == "message" and event.origin in ("user", "assistant") and event.text.strip():
            yield event.line, f"{event.origin.capitalize()}{day}: {squeeze(event.text)}"
            day = ""
        elif event.outcome == "failed" and event.origin == "tool":
            call, error = (
                clip(text, _SHOWN_OF_A_FAILURE) for text in (calls.get(event.call, ""), event.text)
            )
            yield event.line, f"Failed: {call} → {error}"
