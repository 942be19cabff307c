"""The tools that change notes, and the one that leaves a mark for the next dream."""

from typing import Annotated, Literal

from dreamwell.dream.hook_files import refresh
from dreamwell.dream.proposal import Proposal
from dreamwell.errors import BadInput, Conflict
from dreamwell.notes import store as notes
from dreamwell.notes.claims import Kind
from dreamwell.notes.note import Note
from dreamwell.redaction import find_new_secrets, find_secrets
from dreamwell.settings import load_settings
from dreamwell.tools.toolbox import PAGE, Tool, Toolbox, about


class WriteTool(Tool, frozen=True):
    """Create or replace a whole Markdown note. To replace one, give the hash that memory_read showed, so
    that nobody's edit is lost. For a single lesson, memory_remember is better."""

    name = "memory_write"
    right = "write"

    path: Annotated[str, about("Relative, such as topics/deploys.md.")]
    text: Annotated[str, about("The whole note. Empty text deletes it; history keeps it.")]
    expected_hash: Annotated[str, about("Leave out for a new note.")] = ""
    place: Annotated[
        Literal["project", "scratch"], about("Later sessions rely on `project`. Working notes are private.")
    ] = "project"

    def run(self, box: Toolbox) -> str:
        store, expected = box.writable(self.place), self.expected_hash or None
        old = notes.read(box.database, store, self.path)
        if old is None and not self.path.endswith(".md"):
            raise BadInput("a note's name ends in .md")
        patterns = load_settings(box.database.home).redact
        if old is None and (secrets := find_secrets(self.path, patterns)):
            raise BadInput(f"the path holds a secret ({secrets[0]}); choose another")
        if secrets := find_new_secrets(old.text if old else "", self.text, patterns):
            raise BadInput(f"the text holds a secret ({secrets[0]}); say where it is kept instead")
        new = Note(self.path, old.decoded.encode(self.text) if old else self.text.encode())
        try:
            if self.text:
                notes.write(box.database, store, self.path, new.data, expected, box.author)
            else:
                notes.delete(box.database, store, self.path, expected, box.author)
        except Conflict as error:
            raise Conflict(f"{error}, so nothing was written. {_present(error)}") from error
        refresh(box.database, store)
        return f"Wrote {self.path}, hash {new.hash}" if self.text else f"Deleted {self.path}"


class RememberTool(Tool, frozen=True):
    """Keep one claim for later sessions. Worth keeping: what they will need, and would not see for
    themselves. It is confirmed only if a quote of the user's words or of a command's output bears it out;
    otherwise it is kept as unconfirmed."""

    name = "memory_remember"
    right = "write"

    claim: Annotated[
        str, about("A sentence or two that stand alone. Commands in backticks.", max_length=2000)
    ]
    kind: Kind = "fact"
    evidence: Annotated[
        list[str], about("Short quotes, word for word, from this or an earlier session.", max_length=8)
    ] = []  # noqa: RUF012 - msgspec copies it
    status: Annotated[
        Literal["confirmed", "unconfirmed"], about("Say `unconfirmed` if you doubt it despite the quotes.")
    ] = "confirmed"
    condition: Annotated[
        str, about("When it holds, if not always: a branch, a platform.", max_length=300)
    ] = ""
    corrects: Annotated[str, about("The claim that this replaces: its id, such as R-007, or PATH:LINE.")] = ""

    def run(self, box: Toolbox) -> str:
        from dreamwell.dream.remember import await_quotes, remember

        store = box.writable("project")
        if self.evidence and box.gather:
            store = await_quotes(box.database, box.gather, self.evidence)
        status = "unconfirmed" if self.kind == "hypothesis" else self.status
        claim = Proposal(
            "add", self.claim, text=self.claim, kind=self.kind, status=status, condition=self.condition
        )
        done = remember(box.database, store, claim, self.evidence, box.author, corrects=self.corrects)
        if not done.written:
            return f"{done.path} has this already, as {done.status}."
        refresh(box.database, store)
        return f"Kept in {done.path} as {done.status}{f': {done.why}' if done.why else ''}."


class MarkMomentTool(Tool, frozen=True):
    """Mark this moment as important: a surprise, a correction, a fix that took effort. The next dream,
    which rereads sessions to improve the notes, looks closely at what happened just before and after."""

    name = "mark_moment"
    right = "write"

    why: Annotated[str, about("What matters here, in a sentence.", max_length=1000)]

    def run(self, box: Toolbox) -> str:
        # The call itself is the mark: dreams find it in the transcript.
        return "Marked."


def _present(error: Conflict) -> str:
    if error.hash is None:
        return "Write it without a hash to make it anew."
    if error.text is None or len(error.text.encode()) > PAGE:
        return "Read it again."
    return f"Work your change into its present text, which has the hash {error.hash}\n\n{error.text}"
