import json
import random
import re

import pytest
from click.testing import CliRunner

from dreamwell.cli import main
from dreamwell.dream.report import Runner
from dreamwell.wiki.build import BuildRequest, build

PLAIN = "barley oats fence gate water trough field hedge lane cart wheel rain frost seed furrow barn".split()  # noqa: SIM905
FARMS = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Gorse", "Hazel"]


def filler(seed, lines):
    chance = random.Random(seed)
    return "\n\n".join(" ".join(chance.choices(PLAIN, k=14)).capitalize() + "." for _ in range(lines))


class Farm:
    """Eight leases, each with three facts about rent and one about pets among much else."""

    focus = "What is the rent?"

    def __init__(self, database, root):
        self.database, self.sources, self.out = database, root / "leases", root / "wiki"
        self.sources.mkdir()
        for name in FARMS:
            self.write(name)

    def facts(self, name, rent=100):
        return [
            f"The rent of {name} plot {plot} is {rent + plot} crowns for each quarter." for plot in (1, 2, 3)
        ]

    def pets(self, name):
        return f"A dog or other pet may be kept at {name} if it is on a lead."

    def write(self, name, rent=100, extra=""):
        landlord = "Marsh Estates" if name < "E" else "Upland Trust"
        parts = [f"# {name} lease", f"Agreed on 2020-03-{len(name):02} with {landlord}, who own the land."]
        for number, fact in enumerate([*self.facts(name, rent), self.pets(name), extra]):
            parts += [filler(f"{name}{number}", 30), fact]
        (self.sources / f"{name.lower()}.md").write_text("\n\n".join(parts), encoding="utf-8")

    def build(self, function=None, **asked):
        asked = {"focus": self.focus, "model": function and "function:scripted"} | asked
        return build(self.database, BuildRequest(self.sources, self.out, **asked), Runner(function=function))

    def pages(self):
        files = sorted(self.out.rglob("*.md"))
        return {path.relative_to(self.out).as_posix(): path.read_bytes().decode() for path in files}

    def append(self, path, text):
        with (self.out / path).open("a", encoding="utf-8") as page:
            page.write(text)


def fenced(prompt, kind):
    """Return the number, the name and the numbered lines of each document or topic in a prompt."""
    found = re.findall(rf"(?ms)^(`{{4,}}){kind} (\d+): ([^\n,]*)[^\n]*\n(.*?)\n\1$", prompt)
    return [
        (int(number), name, {int(at): text for at, text in re.findall(r"(?m)^(\d+)\*?\| (.*)", body)})
        for _, number, name, body in found
    ]


class Scripted:
    """A model that keeps the sentences with `rent` or `pet` in them, if the focus has that word."""

    fenced = staticmethod(fenced)

    def __init__(self, **answers):
        self.answers, self.asked = answers, []

    def __call__(self, prompt, schema):
        roles = {"pages": "writer", "topics": "organiser", "merged": "topic", "wrong": "checker"}
        role = next((roles[key] for key in schema["properties"] if key in roles), "reflection")
        self.asked.append((role, prompt))
        answer = self.answers.get(role) or getattr(self, role)
        return answer(prompt) if callable(answer) else answer

    def writer(self, prompt):
        focus = prompt.partition("focus for this wiki:")[2].strip().partition("\n")[0]
        pages = []
        for number, name, passages in fenced(prompt, "document"):
            statements = [
                {"first": at, "last": at, "subject": subject, "text": text, "key": True}
                for at, text in passages.items()
                for word, subject in (("rent", "Rent" if "alder" in name else "Payments"), ("pet", "Pets"))
                if word in focus and word in text
            ]
            dates = re.findall(r"\d{4}-\d\d-\d\d", passages.get(1, ""))
            page = {"document": number, "description": "A lease.", "statements": statements}
            pages.append(page | {"date": "".join(dates[:1])})
        return {"pages": pages}

    def topic(self, prompt):
        merged = []
        for number, _, filed in fenced(prompt, "topic"):
            statements = [{"text": "Rent is paid for each quarter.", "cites": [1, 2]}]
            statements += [{"text": text.partition("): ")[2], "cites": [at]} for at, text in filed.items()]
            merged.append({"topic": number, "description": "What is owed.", "statements": statements})
        return {"merged": merged}

    organiser = {  # noqa: RUF012
        "topics": [{"title": "Rent", "subjects": ["rent", "payments"], "answers_focus": True}],
        "open": [],
    }
    checker = {"wrong": []}  # noqa: RUF012
    reflection = {"diagnosis": "Animals were left out.", "focus": "The rent, and any pet."}  # noqa: RUF012

    def count(self, role):
        return sum(asked == role for asked, _ in self.asked)

    @property
    def read(self):
        """The documents that writers were shown."""
        prompts = [prompt for role, prompt in self.asked if role == "writer"]
        return [name for prompt in prompts for _, name, _ in fenced(prompt, "document")]


@pytest.fixture
def farm(database, tmp_path):
    return Farm(database, tmp_path)


@pytest.fixture
def folder(database, tmp_path):
    """Return a function that makes a farm with these documents in place of its leases."""

    def with_documents(documents):
        farm = Farm(database, tmp_path)
        farm.focus = ""
        for lease in list(farm.sources.iterdir()):
            lease.unlink()
        for path, text in documents.items():
            (farm.sources / path).parent.mkdir(parents=True, exist_ok=True)
            (farm.sources / path).write_bytes(text if isinstance(text, bytes) else text.encode())
        return farm

    return with_documents


@pytest.fixture
def scripted():
    return Scripted


@pytest.fixture
def names():
    return FARMS


@pytest.fixture
def run():
    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


@pytest.fixture
def bakery(database, tmp_path):
    from tests.wiki.stores import Bakery

    return Bakery(database, tmp_path)
