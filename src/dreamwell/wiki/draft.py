"""A wiki while it is being built, in memory. It knows what is due, and keeps the budget."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from dreamwell.dream.gate.check import check
from dreamwell.dream.proposal import Evidence, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.notes.note import Note
from dreamwell.redaction import find_secrets
from dreamwell.text import clip, squeeze, unspaced
from dreamwell.wiki import reading
from dreamwell.wiki.budget import budget_for, cost, fit
from dreamwell.wiki.extraction import rank_passages, relevance
from dreamwell.wiki.index import INDEX, index_text, other_entry
from dreamwell.wiki.log import LOG, Log
from dreamwell.wiki.markdown import digest, is_untouched, name_for, size_of
from dreamwell.wiki.pages import PagePassage, SourcePage, read_source_page
from dreamwell.wiki.sources import WikiSources
from dreamwell.wiki.topics import Topic, read_topic

MOST_PAGES = 300
"""Without a model. A map with more is no quicker to read than a search."""

_MOST_READ = 50_000_000
_FILLED = {False: 0.93, True: 0.78}
"""Source pages' share of the budget, without a model and with one. The rest is for topics, and for change."""
_FULL = 0.98


class Draft:
    def __init__(
        self, sources: WikiSources, notes: Mapping[str, Note], log: Log, rejected: Collection[str] = ()
    ) -> None:
        self.sources, self.log, self.rejected = sources, log, rejected
        self.record = Record(
            notes, (), lambda id: (), secret_patterns=sources.patterns, documents=sources.text
        )
        self.budget = budget_for(sources.size, log.share)
        if log.passed:
            current = set(map(self.version, sources.documents))
            self.log = replace(log, passed=tuple(version for version in log.passed if version in current))
        self.refused: list[Refused] = []
        self.remarks: list[str] = []
        self.texts = {path: note.text.replace("\r\n", "\n") for path, note in notes.items()}
        self.theirs = {
            path: text for path, text in self.texts.items() if path != LOG and not is_untouched(text)
        }
        """The pages that a person wrote or edited."""
        found = filter(None, (read_source_page(path, text) for path, text in self.texts.items()))
        self.before = {page.source: page for page in found}
        self.pages = {source: page for source, page in self.before.items() if not self.is_due(source)}
        """By source. Those of sources that changed or went are not among them."""
        topics = (read_topic(path, text) for path, text in self.texts.items() if path not in self.theirs)
        self.topics: list[Topic] = list(filter(None, topics))
        self._paths = {path.casefold() for path in self.texts}

    @property
    def state(self) -> str:
        """A hash of what rules choose from. While it is as the log has it, they would choose the same."""
        return digest(self.sources.hash, self.log.focus, self.log.share, sorted(self.pages))

    def version(self, source: str) -> str:
        """Return a hash of the document and of what the build was asked for."""
        return digest(source, self.sources.documents[source].hash, self.log.focus, self.log.share)

    def is_due(self, source: str) -> bool:
        """Whether a document is gone, or lacks a current page that nobody has rejected."""
        if source not in self.sources.documents:
            return True
        page, version = self.before.get(source), self.version(source)
        return not (page and page.version == version) and version not in self.rejected

    @property
    def stale(self) -> list[str]:
        """The documents whose pages are out of date, and not yet redone."""
        return [
            source
            for source in self.before
            if source in self.sources.documents
            and source not in self.pages
            and self.is_due(source)
            and self.version(source) not in self.log.passed
        ]

    def matching(self, limit: int) -> list[str]:
        """Return the documents that matter most to the focus. Of a small folder, that is all of them."""
        documents = self.sources.documents
        ranked = self.sources.find(self.log.focus, limit) if self.log.focus else []
        if len(documents) <= max(limit, MOST_PAGES) or not self.log.focus:
            ranked += _spread(
                {path: document.size for path, document in documents.items()}, max(limit, MOST_PAGES)
            )
        return list(dict.fromkeys(ranked))

    def read(self, sources: Sequence[str], most: int = _MOST_READ) -> dict[str, str]:
        """Return the texts of the first of these documents, up to about `most` characters."""
        texts = {}
        for source in sources:
            if most > 0 and (text := self.sources.text(source)) is not None:
                texts[source], most = text, most - len(text)
        return texts

    def blank_page(self, source: str, passages: Sequence[PagePassage]) -> SourcePage:
        """Return a document's page with these passages, and with what rules can tell of it."""
        text = self.sources.text(source) or ""
        path = self.before[source].path if source in self.before else self._free_path(source)
        return SourcePage(
            path=path,
            source=source,
            version=self.version(source),
            title=reading.title(source, text),
            date=reading.date_of(source, text),
            names=reading.names_in(text),
            passages=tuple(passages),
        )

    def extract(self, sources: Sequence[str]) -> None:
        """Give these documents pages, by rules alone."""
        texts = self.read(sources)
        if len(texts) < len(sources) and sum(map(len, texts.values())) >= _MOST_READ:
            self.remarks.append(f"Read only the {len(texts):,} documents that matter most, for their size.")
        # What is rare, and so telling, is judged among the documents that have pages as well.
        ranked = rank_passages(texts and self.read(sorted(self.pages)) | texts, self.log.focus)
        safe = {source: self._without_secrets(ranked[source]) for source in texts}
        self.place([self.blank_page(source, passages) for source, passages in safe.items() if passages])

    def place(self, new: Sequence[SourcePage]) -> None:
        """Add these pages, as far as there is room. Other pages give way only when there is too little."""
        new = [self._appraised(page) if page.by_model else page for page in new]
        replaced = {page.source for page in new}
        self.pages = {source: page for source, page in self.pages.items() if source not in replaced}
        kept = [page for page in self.pages.values() if page.path not in self.theirs]
        documents = self.sources.documents
        lengths = {source: len(unspaced(self.sources.text(source) or "")) for source in replaced}
        by_model = any(page.by_model for page in (*new, *kept))
        whole = self.budget - self._fixed_size()
        usual, spent = int(whole * _FILLED[by_model]), cost(kept)
        # A page that is redone has the room that it had, even where that was more than is usual.
        freed = cost(self.before[source] for source in replaced if source in self.before)
        room = max(usual - spent, min(freed, int(whole * _FULL) - spent))
        # Rules offer a page for every document that lost out before, and those have no claim on room.
        claiming = sum(documents[source].size for source in replaced if by_model or source in self.before)
        share = claiming / (sum(documents[source].size for source in (*replaced, *self.pages)) or 1)
        if kept and (spent > whole * _FULL or max(room, 0) < min(cost(new), int(share * usual / 2))):
            placed = fit([*map(self._appraised, kept), *new], usual, lengths)
            self.pages = {source: page for source, page in self.pages.items() if page.path in self.theirs}
            self.remarks.append("Older pages gave up their weakest passages, to keep the budget.")
        else:
            placed = fit(new, room, lengths)
        self.pages |= {page.source: page for page in placed}
        chosen = sum(len(page.passages) for page in new if page.by_model)
        fitted = sum(len(page.passages) for page in placed if page.by_model and page.source in replaced)
        if left_out := chosen - fitted:
            self.remarks.append(f"{left_out:,} passages that the model chose did not fit; --size makes room.")

    def admitted(self, claims: Sequence[tuple[str, Sequence[Evidence]]]) -> list[bool]:
        """Whether the gate passes decision of a model's sentences, with the quotes that it rests on."""
        proposals = [
            Proposal("add", clip(text, 120), text=text, evidence=tuple(cited)) for text, cited in claims
        ]
        decisions = check(self.record, proposals)
        self.refused += [decision for decision in decisions if isinstance(decision, Refused)]
        return [not isinstance(decision, Refused) for decision in decisions]

    def _without_secrets(self, passages: list[PagePassage]) -> list[PagePassage]:
        """Drop the passages in which joining lines lays a secret bare, or the gate refuses the page."""
        patterns = self.sources.patterns
        if not find_secrets(squeeze(" ".join(passage.quote for passage in passages)), patterns):
            return passages
        return [passage for passage in passages if not find_secrets(squeeze(passage.quote), patterns)]

    def _appraised(self, page: SourcePage) -> SourcePage:
        """Return the page with the passages that a model ranked alike ranked by the focus."""
        scores = relevance(
            [f"{passage.subject} {passage.quote}" for passage in page.passages], self.log.focus
        )
        passages = []
        for passage, score in zip(page.passages, scores, strict=True):
            passages.append(replace(passage, worth=int(passage.worth) + 0.9 * score))
        return replace(page, passages=tuple(passages))

    def _fixed_size(self) -> int:
        """Return the bytes that people's pages, the log and an empty index take."""
        listed = [f"{other_entry(path, text)}\n" for path, text in self.theirs.items()]
        index = (
            index_text(self.sources.corpus.name, self.log.focus, (), {}) + "## Topics\n\n## Sources\n\n\n\n"
        )
        log = replace(self.log, open=(), state=digest()).text(len(self.sources.documents))
        return size_of([*self.theirs.values(), *listed, log, "" if INDEX in self.theirs else index])

    def _free_path(self, source: str) -> str:
        """Return an unused path for a document's page, and reserve it."""
        name = name_for(source)
        path = f"sources/{name}.md"
        if path.casefold() in self._paths:
            path = f"sources/{name}-{digest(source)[:6]}.md"
        self._paths.add(path.casefold())
        return path


def _spread(sizes: Mapping[str, int], limit: int) -> list[str]:
    """Return the largest document of each folder, then the second largest of each, and so on."""
    seen: dict[str, int] = {}
    places = {}
    for path in sorted(sizes, key=lambda path: -sizes[path]):
        folder = path.rpartition("/")[0]
        places[path] = seen[folder] = seen.get(folder, 0) + 1
    return sorted(places, key=places.__getitem__)[:limit]
