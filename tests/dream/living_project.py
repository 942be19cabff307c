"""A project whose sessions and notes grow while dreams run over it."""

from datetime import UTC, datetime, timedelta

from dreamwell.app import reviewing
from dreamwell.dream import sources
from dreamwell.dream.report import Options, Runner
from dreamwell.dream.run import dream_over
from dreamwell.notes.note import Note
from dreamwell.progress import silent
from dreamwell.recall.scores import Score, claim_key, scores_of
from dreamwell.sessions.events import RECALL_MARKER
from tests.transcripts import Claude

REFUSAL = "error: unknown option '--fast'"


class Project:
    def __init__(self, database, root):
        self.database, self.root = database, root
        self.folder, self.transcripts = root / "memory", root / "sessions"
        self.folder.mkdir()
        self.transcripts.mkdir()
        self.sessions = []
        # A rule is scored only by sessions that began after it was written.
        self.day = datetime.now(UTC).date()

    def session(self, shown=None, days=1):
        self.day += timedelta(days)
        session = Claude(start=self.day.isoformat(), cwd=self.root)
        self.sessions.append(session)
        return (session.user(f"{RECALL_MARKER}\n{shown}") if shown else session).user(
            "Carry on with the work."
        )

    def trapped(self, shown=None):
        return self.session(shown).shell("forge pack --fast", REFUSAL, error=True).shell("forge pack", "done")

    def write(self, path, text):
        (self.folder / path).write_text(text, encoding="utf-8")

    def read(self, path):
        return (self.folder / path).read_text(encoding="utf-8")

    def save(self):
        for session in self.sessions:
            session.write(self.transcripts)
        return self.transcripts

    def dream(self, model=None, **options):
        found = sources.named(self.database, self.folder, [self.save()], [], silent)
        self.store = found.store
        chosen = Options("function" if model else None)
        dream = dream_over(self.database, found, chosen, Runner(function=model), **options)
        assert model or dream.refused == ()
        return dream

    def accept(self, dream):
        reviewing.accept(self.database, dream.id, None)
        assert self.dream().changes == ()

    def scores(self, words):
        scores = scores_of(self.database, self.store.id)
        claims = [claim for file in self.folder.rglob("*.md") for claim in Note("", file.read_bytes()).claims]
        return [scores.get(claim_key(each), Score()) for each in claims if words in each.text]

    def score(self, words):
        [score] = self.scores(words)
        return score

    def counts(self, words):
        """Of the claims that hold these words, which must agree."""
        [counts] = {(each.worked, each.failed, each.ignored, each.unused) for each in self.scores(words)}
        return counts
