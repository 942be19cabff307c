"""A repository, and a scripted model's dream over it with a change of every kind."""

import re
from dataclasses import dataclass

from tests.commands import data
from tests.dream.cued_project import CuedProject, trap
from tests.dream.test_model import finding
from tests.hook.loop import git

GOODS = ["tea", "rice", "salt", "figs", "oats", "soap", "wool", "silk", "rope", "nails", "glue", "ink"]
SENTENCES = {"fact": "We sell {}.", "rule": "Weigh {} and then wrap it.", "preference": "I like {} listed."}
VANS = "# Vans\n\n- The vans leave at six.\n- Each van takes forty crates.\n"
NOTES = {
    "MEMORY.md": "# Shop\n\n- [Hours](hours.md)\n- [Vans](vans.md)\n- [Vans](vans-copy.md)\n"
    "- [Mill](mill.md)\n- [Shelves](shelves.md)\n",
    "hours.md": "- The shop opens at nine.\n",
    "mill.md": "# Mill\n\n## R-001 The miller\n- Fact: Flour comes from Orla Mill.\n- Since: 2019\n",
    "shelves.md": "- Jars go on top.\n- Tins go below.\n- Sacks stay dry.\n- Eggs stay cool.\n"
    "- Herbs hang up.\n- Jars go on top.\n",
    "vans.md": VANS,
    "vans-copy.md": VANS,
}


@dataclass
class EveryKind:
    shop: CuedProject
    report: dict

    @property
    def path(self):
        return f"/dreams/{self.report['id']}"

    def number(self, words):
        """Of the one change with these words in its summary."""
        (number,) = [change["number"] for change in self.report["changes"] if words in change["summary"]]
        return number

    def card(self, page, words):
        return page.locator(f"#change-{self.number(words)}")

    def decided(self, decision):
        changes = data("review", self.report["id"])["changes"]
        return [change for change in changes if change["decision"] == decision]


def every_kind(shop, goods=2):
    """Run it in `shop.root`. Each of the goods adds a fact, a procedure and a wish."""
    _rename_a_file(shop.root)
    for name, text in NOTES.items():
        (shop.memory / name).write_text(text, encoding="utf-8")
    talk = shop.trapped("one").trapped("two").session("talk")

    def said(title, text, **fields):
        return finding(text, (f"talk:{talk.user(text).line}", text)) | {"title": title} | fields

    findings = [
        said("Opening hours", "The shop opens at ten.", action="correct", claims=["hours.md:1"]),
        said(
            "A new mill",
            "Flour comes from Brook Mill since November 2025.",
            action="correct",
            claims=["mill.md:3"],
            since="2025-11",
        ),
        said("Market stall", "We have a market stall until 30 June 2099.", until="2099-06-30"),
        said(
            "French commits",
            "In every project, write commit messages in French.",
            kind="preference",
            everywhere=True,
        ),
        trap("before `make test`", "on error `older than the schema`"),
    ]
    for name in GOODS[:goods]:
        findings += [
            said(f"The {name} {kind}", text.format(name), kind=kind) for kind, text in SENTENCES.items()
        ]
    steps = [(f"talk:{talk.shell(step, 'done').line - 1}", step) for step in ("make assets", "make release")]
    skill = finding("Run `make assets`.\nRun `make release`.", *steps, action="skill", kind="rule")
    findings.append(skill | {"title": "Cut a release"})

    def organiser(prompt):
        entries = []
        for found in findings:
            names = re.findall(rf"^(F\d+)\. .* {found['title']}$", prompt, re.MULTILINE)
            entries.append(found | {"merges": names})
        return {"entries": entries, "goal": None, "next_step": None}

    return EveryKind(shop, shop.add(talk).learn(*findings, organiser=organiser))


def _rename_a_file(root):
    (root / "src").mkdir()
    (root / "src/till.py").write_text("def ring():\n    return 'ding'\n")
    (root / "AGENTS.md").write_text("# Shop\n\n- The till is in `src/till.py`.\n")
    git(root, "add", "-A")
    git(root, "commit", "-m", "Add the till")
    git(root, "mv", "src/till.py", "src/register.py")
    git(root, "commit", "-m", "Rename the till")
