"""From a draft's source pages to all of a wiki's pages, and to changes that the gate has passed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from dreamwell.dream.gate.check import Passed, check
from dreamwell.dream.proposal import Action, Edit, Proposal
from dreamwell.dream.report import Change, Refused
from dreamwell.notes.links import repointed, resolve
from dreamwell.redaction import redact
from dreamwell.wiki import mending
from dreamwell.wiki.draft import Draft
from dreamwell.wiki.index import INDEX, index_text, other_entry
from dreamwell.wiki.log import LOG
from dreamwell.wiki.markdown import digest, heading_of, opened, seal_of, size_of
from dreamwell.wiki.topics import TopicPage, shared_topics


class Assembly:
    """A page comes after those that it links to, so none links to one that was refused or had no room."""

    def __init__(self, draft: Draft, folder: Path) -> None:
        self._draft, self._folder = draft, folder
        self._passed: list[Passed] = []
        self.texts = dict(draft.theirs)
        """The wiki as it will stand, with people's pages as they left them."""
        for source, page in sorted(draft.pages.items()):
            if page == draft.before.get(source):
                self.texts[page.path] = draft.texts[page.path]
            elif not self._offer(TopicPage(page.path, page.text, page.evidence)):
                del draft.pages[source]
        self._room = draft.budget - size_of(
            [*self._without(INDEX).values(), self._index(), self._log(), "## Topics\n\n\n"]
        )
        self._add(self._topics())
        wanted = [subject for path in draft.theirs for subject in self._mend(path)]
        self._offer(TopicPage(INDEX, self._index()))
        self._close_log([*draft.log.open, *wanted])
        for path in sorted(draft.texts.keys() - self.texts.keys()):
            self._offer(TopicPage(path, ""))

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(self._change(number, passed) for number, passed in enumerate(self._passed, 1))

    def _topics(self) -> Iterator[TopicPage]:
        """Yield the model's topic pages, then pages by rules for the sources that those leave out."""
        draft = self._draft
        pages = list(draft.pages.values())
        yield from filter(None, (topic.page(pages) for topic in draft.topics))
        covered = {page.path for topic in draft.topics for page, _ in topic.cited(pages)}
        quotable = {
            page.path for page in pages if page.version == draft.version(page.source)
        } - draft.theirs.keys()
        yield from shared_topics([page for page in pages if page.path not in covered], quotable)

    def _add(self, pages: Iterable[TopicPage]) -> None:
        """Offer each page for which there is room and a free path."""
        for page in pages:
            price = size_of([page.text, other_entry(page.path, page.text)]) + 1
            is_free = page.path not in self.texts or seal_of(self._draft.theirs.get(page.path, ""))
            if price <= self._room and is_free and self._offer(page):
                self._room -= price
            elif price > self._room and "subjects" in opened(page.text)[0]:
                self._draft.remarks.append(f"{page.path} did not fit; --size makes room.")

    def _mend(self, path: str) -> Iterator[str]:
        """Repair a person's page's dead links. Yields the subjects that no page or source speaks of."""
        if any(passed.proposal.edits[0].path == path for passed in self._passed):
            return
        note, lines = self._draft.record.notes[path], dict[int, str]()
        pages = {INDEX: "", LOG: "", **self.texts}
        for link in mending.dead_links(path, note.text, pages, self._folder):
            # A page that was written for this very link is written again, not replaced by a likeness.
            had_page = resolve(link, path, self._draft.texts)
            target = mending.covering(link, path, self._without(INDEX))
            page = None if target and not had_page else mending.page_for(link, path, self._draft.sources)
            if page and not (target and page.path.startswith(("sources/", "topics/"))):
                self._add([page])
            elif target:
                line = lines.get(link.line, note.lines[link.line - 1])
                lines[link.line] = line.replace(link.raw, repointed(link, path, target, is_same_note=False))
                self._room -= len(lines[link.line].encode()) - len(line.encode())
            else:
                yield mending.subject_of(link)
        if lines:
            edits = tuple(Edit(path, number, number, text) for number, text in lines.items())
            self._propose(Proposal("link", "Point dead links at the pages that cover them", edits=edits))

    def _close_log(self, items: list[str]) -> None:
        """Write the log, with as many of the open items as there is room for."""
        items, bare = list(dict.fromkeys(items)), size_of([self._log()])
        while items and size_of([self._log(*items)]) - bare > self._room:
            self._draft.remarks.append(f"No room in the log for “{items.pop()}”.")
        self._draft.log = replace(self._draft.log, open=tuple(items))
        self._offer(TopicPage(LOG, self._log(*items)))

    def _log(self, *items: str) -> str:
        draft = self._draft
        return replace(draft.log, open=items, state=draft.state).text(len(draft.pages))

    def _index(self) -> str:
        draft = self._draft
        others = self._without(INDEX, LOG, *(page.path for page in draft.pages.values()))
        return index_text(draft.sources.corpus.name, draft.log.focus, draft.pages.values(), others)

    def _without(self, *paths: str) -> dict[str, str]:
        return {path: self.texts[path] for path in sorted(self.texts.keys() - paths)}

    def _offer(self, page: TopicPage) -> bool:
        """Propose a page if it has changed, or with no text its removal. Returns whether that is settled.

        It is also true where the proposal is turned down and the old page stays.
        """
        draft = self._draft
        old, note = draft.texts.get(page.path), draft.record.notes.get(page.path)
        is_same = old == page.text or (page.path in draft.theirs and seal_of(old or "") == seal_of(page.text))
        action: Action = "add" if old is None else "correct" if page.text else "retire"
        edit = Edit(page.path, 1, len(note.lines) if note else 0, page.text)
        summary = heading_of(page.path, page.text or old or "")
        if is_same or self._propose(Proposal(action, summary, evidence=page.evidence, edits=(edit,))):
            if page.text:
                self.texts[page.path] = draft.theirs.get(page.path, page.text)
            return True
        if old is not None:
            self.texts[page.path] = old
        return old is not None

    def _propose(self, proposal: Proposal) -> bool:
        """Put a proposal through the gate, unless a person has rejected it. Returns whether it passed."""
        if _key(proposal) in self._draft.rejected and proposal.edits[0].path != LOG:
            return False
        (decision,) = check(self._draft.record, [proposal])
        if isinstance(decision, Refused):
            self._draft.refused.append(decision)
            return False
        self._passed.append(decision)
        return True

    def _change(self, number: int, passed: Passed) -> Change:
        proposal, record = passed.proposal, self._draft.record
        first = proposal.edits[0]
        lines = record.notes[first.path].lines if first.path in record.notes else ()
        before = "".join(line for edit in proposal.edits for line in lines[edit.start - 1 : edit.end])
        return Change(
            number=number,
            action=proposal.action,
            path=first.path,
            line=first.start,
            summary=redact(proposal.summary, record.secret_patterns),
            before=redact(before, record.secret_patterns),
            after="".join(edit.text for edit in proposal.edits),
            status=None,
            sessions=0,
            evidence=proposal.evidence,
            edits=proposal.edits,
            proposal=replace(proposal, evidence=(), edits=()),
            key=_key(proposal),
            support=tuple(sorted(passed.support)),
        )


def _key(proposal: Proposal) -> str:
    """Return what a rejection is kept by: a source page's version, or any other page's text."""
    fields = opened(proposal.edits[0].text)[0]
    if "source" in fields:
        return str(fields["version"])
    return digest([(edit.path, edit.text) for edit in proposal.edits])
