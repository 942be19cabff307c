"""The tools that change notes, and the one that leaves a mark for the next dream."""

from typing import Annotated, Literal

from dreamwell.errors import Conflict
from dreamwell.notes.claims import Kind
from dreamwell.tools.base import PAGE, Tool, ToolContext, about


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

    def run(self, box: ToolContext) -> str:
        from dreamwell.app.writing import write_checked_text

        store = box.writable(self.place)
        try:
            version = write_checked_text(
                box.database,
                store,
                self.path,
                self.text,
                expected=self.expected_hash or None,
                author=box.author,
                untrusted=box.project.untrusted,
            )
        except Conflict as error:
            raise Conflict(f"{error}, so nothing was written. {_advice(error)}") from error
        return f"Wrote {self.path}, hash {version.hash}" if self.text else f"Deleted {self.path}"


class RememberTool(Tool, frozen=True):
    """Keep one claim for later sessions. Worth keeping: what they will need, and would not see for
    themselves. It is confirmed only if a quote of the user's words or of a command's output bears it out;
    otherwise it is kept as unconfirmed."""

    name = "memory_remember"
    right = "write"

    claim: Annotated[
        str,
        about(
            "A sentence or two that stand alone. Commands in backticks. Dates, never 'tomorrow'.",
            max_length=2000,
        ),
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
    since: Annotated[
        str, about("When it began or happened, if known: 2026, 2026-01 or 2026-01-31.", max_length=40)
    ] = ""
    until: Annotated[str, about("When it ends, as for an appointment.", max_length=40)] = ""
    asked_as: Annotated[
        list[str], about("For a fact about a person, other words to find it by.", max_length=20)
    ] = []  # noqa: RUF012 - msgspec copies it
    topic: Annotated[str, about("For a fact about a person, its note: Family, Work.", max_length=100)] = ""

    def run(self, box: ToolContext) -> str:
        from dreamwell.app.writing import remember_claim

        kept = remember_claim(
            box.database,
            box.writable("project"),
            self.claim,
            kind=self.kind,
            status=self.status,
            condition=self.condition,
            quotes=self.evidence,
            corrects=self.corrects,
            author=box.author,
            gather=box.gather,
            since=self.since,
            until=self.until,
            asked_as=self.asked_as,
            topic=self.topic,
        )
        if not kept.written:
            return f"{kept.path} has this already, as {kept.status}."
        if kept.why:
            return f"Kept in {kept.path} as {kept.status}: {kept.why}."
        return f"Kept in {kept.path} as {kept.status}."


class MarkMomentTool(Tool, frozen=True):
    """Mark this moment as important: a surprise, a correction, a fix that took effort. The next dream,
    which rereads sessions to improve the notes, looks closely at what happened just before and after."""

    name = "mark_moment"
    right = "write"

    why: Annotated[str, about("What matters here, in a sentence.", max_length=1000)]

    def run(self, box: ToolContext) -> str:
        # The call itself is the mark: dreams find it in the transcript.
        return "Marked."


def _advice(error: Conflict) -> str:
    """Tell the model how to write the note after all."""
    if error.hash is None:
        return "Write it without a hash to make it anew."
    if error.text is None or len(error.text.encode()) > PAGE:
        return "Read it again."
    return f"Work your change into its present text, which has the hash {error.hash}\n\n{error.text}"
