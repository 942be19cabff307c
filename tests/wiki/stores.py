"""A bakery's sessions, and a scripted model that maps them."""

import re

from dreamwell.app.wikis import BuildRequest, build_wiki
from dreamwell.dream.sources import folder_store
from dreamwell.progress import silent
from dreamwell.sessions.importing import import_paths
from tests.transcripts import Claude
from tests.wiki.conftest import fenced

OLD, NEW = "aaaaaaaa-0000-4000-8000-000000000001", "bbbbbbbb-0000-4000-8000-000000000002"


class Mapper:
    """Makes a statement of each passage like `Oven: words`, and a topic of each such subject."""

    def __init__(self, **answers):
        self.answers, self.asked = answers, []

    def __call__(self, prompt, schema):
        roles = {"pages": "writer", "filed": "organiser", "merged": "topic", "wrong": "checker"}
        role = roles[next(iter(schema["properties"]))]
        self.asked.append((role, prompt))
        return self.answers.get(role, getattr(self, role))(prompt)

    def writer(self, prompt):
        pages = []
        for number, _, passages in fenced(prompt, "document"):
            told = [(at, *text.split(": ", 1)) for at, text in passages.items() if re.match(r"\w+: ", text)]
            statements = [
                {"first": at, "last": at, "subject": subject, "text": text, "open": "not yet" in text}
                for at, subject, text in told
            ]
            pages.append({"document": number, "statements": statements})
        return {"pages": pages}

    def organiser(self, prompt):
        subjects = re.findall(r"(?m)^(\d+)\| (\S+)", prompt)
        return {"filed": [{"title": name.capitalize(), "subjects": [int(at)]} for at, name in subjects]}

    def topic(self, prompt):
        merged = []
        for number, _, filed in fenced(prompt, "topic"):
            statements = []
            for at, text in filed.items():
                later = [other for other in filed if other > at and " now " in filed[other]]
                statements.append({"cites": [at], "replaced_by": later, "open": "[open]" in text})
            description = filed[max(filed)].partition("): ")[2]
            merged.append({"topic": number, "description": description, "statements": statements})
        return {"merged": merged}

    def checker(self, prompt):
        return {"wrong": []}

    def shown(self, role):
        return "\n".join(prompt for asked, prompt in self.asked if asked == role)


class Bakery:
    def __init__(self, database, root):
        self.database, self.root, self.out = database, root, root / "wiki"
        self.notes = root / "notes"
        self.notes.mkdir()
        self.store = folder_store(database, self.notes)
        self.old = Claude(OLD, "2026-03-01T09:00:00").user("Oven: The oven is lit at 4, because of the rye.")
        self.old.assistant("Flour: Flour comes from Quillon Mill, which sells *stone* ground.")
        self.new = Claude(NEW, "2026-04-02T09:00:00").user("Oven: The oven is now lit at 5.")
        self.new.assistant("Van: A driver for the van is not yet found.")
        self.add(self.old, self.new)

    def add(self, *sessions):
        files = [session.write(self.root / "sessions") for session in sessions]
        import_paths(self.database, files, self.store)

    def build(self, function=None, **asked):
        return build_wiki(self.database, BuildRequest(self.store, self.out, **asked), silent, function)

    def pages(self):
        files = sorted(self.out.rglob("*.md"))
        return {path.relative_to(self.out).as_posix(): path.read_bytes().decode() for path in files}

    @property
    def text(self):
        return "\n".join(self.pages().values())
