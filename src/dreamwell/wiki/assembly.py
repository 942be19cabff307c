"""From a draft's pages to all of a wiki's, and to changes that the gate has passed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dreamwell.dream.gate.check import Passed, check
from dreamwell.dream.proposal import Action, Edit, Evidence, Proposal
from dreamwell.dream.report import Change, Refused
from dreamwell.notes.links import repointed, resolve
from dreamwell.redaction import redact
from dreamwell.wiki import mending
from dreamwell.wiki.draft import Draft
from dreamwell.wiki.index import INDEX, other_entry
from dreamwell.wiki.layout import index_of, log_of, texts_of
from dreamwell.wiki.log import LOG
from dreamwell.wiki.markdown import digest, heading_of, opened, seal_of, size_of
from dreamwell.wiki.pages import Page


class Assembly:
    """No page links to one that was refused, rejected or had no room."""

    def __init__(self, draft: Draft, folder: Path) -> None:
        self._draft, self._folder = draft, folder
        self._passed: list[Passed] = []
        self.texts: dict[str, str] = {}
        """The wiki as it will stand, with people's pages as they left them."""
        while lost := self._offer_pages():
            draft.pages = [page for page in draft.pages if page.path not in lost]
        bare_log = self._log()
        index = index_of(draft, draft.pages, self.texts)
        self._room = draft.budget - size_of(
            [*(index | self.texts).values(), bare_log, "## Other pages\n\n\n"]
        )
        wanted = [subject for path in draft.theirs for subject in self._mend(path)]
        for path, text in index_of(draft, draft.pages, self._without(*index)).items():
            self._offer(path, text)
        self._close_log([*draft.log.open, *wanted])
        for path in sorted(draft.texts.keys() - self.texts.keys()):
            self._offer(path, "")

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(self._change(number, passed) for number, passed in enumerate(self._passed, 1))

    def _offer_pages(self) -> set[str]:
        """Start afresh, and offer each of the draft's pages. Returns the paths of those that fail."""
        draft = self._draft
        self._passed, self.texts = [], dict(draft.theirs)
        pages = {page.path: page for page in draft.pages}
        lost = set()
        for path, text in texts_of(draft, draft.pages).items():
            if not (self._is_free(path) and self._offer(path, text, pages[path])):
                lost.add(path)
        return lost

    def _is_free(self, path: str) -> bool:
        """Whether a page may be offered here. One that a person wrote from scratch has no newer version."""
        theirs = self._draft.theirs.get(path)
        return theirs is None or bool(seal_of(theirs)) or "source" in opened(theirs)[0]

    def _add(self, page: Page) -> None:
        """Offer as much of a page as there is room for, if its path is free."""
        if page.path in self.texts:
            return
        for kept in range(len(page.statements), 0, -1):
            shorter = replace(page, statements=page.statements[:kept])
            price = size_of([shorter.text, other_entry(page.path, shorter.text)]) + 1
            # Room is left for the next such page and for the log, unless this is the least there can be.
            if price <= (self._room if kept == 1 else self._room // 2):
                self._room -= price if self._offer(page.path, shorter.text, shorter) else 0
                return
        self._draft.remarks.append(f"{page.path} did not fit; --size makes room.")

    def _mend(self, path: str) -> Iterator[str]:
        """Repair a person's page's dead links. Yields the subjects that no page or source speaks of."""
        if any(passed.proposal.edits[0].path == path for passed in self._passed):
            return
        draft = self._draft
        note, lines = draft.record.notes[path], dict[int, str]()
        pages = {LOG: "", **index_of(draft, draft.pages, self.texts), **self.texts}
        for link in mending.dead_links(path, note.text, pages, self._folder, draft.last_log.sources):
            # A page that was written for this very link is written again, not replaced by a likeness.
            had_page = resolve(link, path, draft.texts)
            target = mending.covering(link, path, self._without(INDEX))
            page = None if target and not had_page else mending.page_for(link, path, draft.sources)
            if page and not (target and page.path.startswith(("sources/", "topics/"))):
                self._add(page)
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
        self._offer(LOG, self._log(*items))

    def _log(self, *items: str) -> str:
        draft = self._draft
        return replace(log_of(draft, draft.pages), open=items).text(draft.covered)

    def _without(self, *paths: str) -> dict[str, str]:
        return {path: self.texts[path] for path in sorted(self.texts.keys() - paths)}

    def _offer(self, path: str, text: str, page: Page | None = None) -> bool:
        """Propose a page if it has changed, or with no text its removal. Returns whether that is settled.

        It is also true where the proposal is turned down and the old page stays.
        """
        draft = self._draft
        old, note = draft.texts.get(path), draft.record.notes.get(path)
        is_settled = old == text or (path in draft.theirs and seal_of(old or "") == seal_of(text))
        if not is_settled:
            action: Action = "add" if old is None else "correct" if text else "retire"
            edit = Edit(path, 1, len(note.lines) if note else 0, text)
            evidence = page.evidence(draft.sources.read) if page else ()
            summary = heading_of(path, text or old or "")
            is_settled = self._propose(Proposal(action, summary, evidence=evidence, edits=(edit,)))
        if is_settled and text:
            self.texts[path] = draft.theirs.get(path, text)
        elif not is_settled and old is not None:
            self.texts[path] = old
        return is_settled or old is not None

    def _propose(self, proposal: Proposal) -> bool:
        """Put a proposal through the gate, unless a person has rejected it. Returns whether it passed."""
        if _key(proposal) in self._draft.rejected and proposal.edits[0].path != LOG:
            return False
        (decision,) = check(self._draft.record, [proposal])
        if isinstance(decision, Passed):
            self._passed.append(decision)
        elif decision not in self._draft.refused:
            self._draft.refused.append(decision)
        return not isinstance(decision, Refused)

    def _verbatim(self, evidence: Evidence) -> Evidence:
        source = self._draft.sources.read(evidence.session)
        return source.verbatim(evidence) if source else evidence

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
            evidence=tuple(dict.fromkeys(map(self._verbatim, proposal.evidence))),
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
