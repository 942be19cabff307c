"""What a model is shown of people's wishes, and what becomes of its findings. The model is scripted."""

import re

import pytest

from tests.commands import run
from tests.dream.test_model import NOTHING, Script, dream_with, finding
from tests.transcripts import Chat, Claude, Codex

DOCS = "Update the docs with every change."
PAPER = finding("Orders are packed in paper.", ("one:1", "pack orders in paper"))


def on(day, name):
    return Claude(name, f"2026-03-{day:02}")


def command(name, arguments):
    return f"<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>"


def menu(session, answer):
    question = {"questions": [{"question": "How to merge?", "options": [{"label": answer}]}]}
    return session.tool(
        "AskUserQuestion", question, f'User has answered your questions: "How to merge?"="{answer}".'
    )


def shown(project, role, *flags):
    script = Script()
    dream_with(script, project, *flags)
    return "\n".join(script.prompts(role))


def test_one_step_reads_all_that_people_typed_in_time_order(project):
    last = menu(on(9, "a").user(command("/review", "--strict")), "Squash")
    first = on(1, "z").user("Fix the basket").shell("ls", "a-tools-output").declined("git push", "Lint first")
    middle = Codex("m", "2026-03-05").user("Keep it short")
    script = Script()
    dream_with(script, project.add(last, first, middle))
    (prompt,) = script.prompts("wishes")
    said = [
        "Fix the basket",
        "Lint first",
        "Keep it short",
        "/review --strict",
        "How to merge?",
        "user: Squash",
    ]
    places = [prompt.index(words) for words in said]
    assert places == sorted(places)
    assert "a-tools-output" not in prompt and "2026-03-09" in prompt


def test_sessions_read_before_come_again_for_comparison(project):
    shown(project.add(on(1, "one").user("Do the docs need updating?")), "wishes")
    script = Script()
    dream_with(script, project.add(on(2, "two").user("Have you updated the docs?")))
    (prompt,) = script.prompts("wishes")
    assert prompt.index("need updating") < prompt.index("updated the docs")
    assert "need updating" not in "".join(script.prompts("analyst"))
    assert shown(project, "wishes") == ""


ASKED = "Do the docs need updating?"


@pytest.mark.parametrize(
    ("second", "is_fork", "is_confirmed"),
    [
        ("Have you updated the docs?", False, True),
        (ASKED, True, False),
        ("Do we need a bigger server?", False, False),
    ],
)
def test_the_same_question_in_independent_sessions_confirms_a_wish(project, second, is_fork, is_confirmed):
    one = on(1, "one").user(ASKED)
    two = (one.fork("two") if is_fork else on(2, "two")).user(second)
    wish = finding(DOCS, ("one:1", ASKED), (f"two:{two.line}", second), kind="preference")
    dream = dream_with(Script(wish), project.add(one, two))
    assert [change["status"] for change in dream["changes"]] == (["confirmed"] if is_confirmed else [])


@pytest.mark.parametrize("way", ["menu", "arguments"])
def test_the_same_answer_or_arguments_confirm_a_wish(project, way):
    sessions = [on(1, "one"), on(2, "two")]
    for session in sessions:
        project.add(menu(session, "squash") if way == "menu" else session.user(command("/merge", "squash")))
    cited = [(f"{session.id}:{session.line}", "squash") for session in sessions]
    dream = dream_with(Script(finding("Merge with a squash.", *cited, kind="preference")), project)
    assert [change["status"] for change in dream["changes"]] == ["confirmed"], dream["refused"]


GOODS = [
    "tea",
    "rice",
    "salt",
    "figs",
    "oats",
    "soap",
    "wool",
    "silk",
    "rope",
    "nails",
    "glue",
    "ink",
    "wax",
    "tin",
    "clay",
    "corn",
]


@pytest.mark.parametrize(
    ("flags", "setting", "kept"),
    [((), "", 16), (("--max-new-notes", 3), "", 3), ((), "max_new_notes = 2", 2)],
)
def test_there_is_no_cap_unless_one_is_asked_for_and_the_organisers_order_stands(
    project, database, flags, setting, kept
):
    (database.home / "settings.toml").write_text(setting)
    texts = [f"We sell {name}." for name in GOODS]
    project.add(Chat("one").user(" ".join(texts)), Chat("two").user(texts[-1]), Chat("three").user(texts[-1]))
    project.add(Chat("work").shell("make stock"))
    findings = [finding(text, ("one:1", text)) | {"title": text} for text in texts]
    findings[-1] = finding(texts[-1], *((f"{name}:1", texts[-1]) for name in ("one", "two", "three")))
    changes = dream_with(Script(*findings), project, *flags)["changes"]
    assert [re.search(r"We sell (\w+)", change["after"])[1] for change in changes] == GOODS[:kept]


def test_the_organiser_sees_dates_observations_and_what_was_rejected(project):
    project.add(on(1, "one").user("We pack orders in paper."))
    run("reject", dream_with(Script(PAPER), project)["id"], 1)
    bicycle = finding("Orders go by bicycle.", ("two:1", "ship by bicycle"))
    seen = {"text": "They may dislike vans.", "evidence": bicycle["evidence"]}
    script = Script(bicycle, analyst=lambda prompt: NOTHING | {"findings": [bicycle], "observations": [seen]})
    dream_with(script, project.add(on(7, "two").user("We ship by bicycle.")))
    (prompt,) = script.prompts("organiser")
    assert re.search(r"F1\. .*2026-03-07", prompt) and "dislike vans" in prompt
    assert PAPER["text"] in prompt.rpartition("rejected before")[2]


def test_a_tools_name_can_be_quoted_from_its_digest_line(project):
    project.add(on(1, "one").tool("mcp__git__make_commit", {}, "signing is not set up", error=True))
    cited = [("one:1", "call mcp__git__make_commit"), ("one:2", "signing is not set up")]
    trap = finding("`mcp__git__make_commit` fails, as signing is not set up.", *cited, kind="trap")
    dream = dream_with(Script(trap), project)
    assert (len(dream["changes"]), dream["refused"]) == (1, [])


def test_the_gate_gives_all_its_reasons_at_once(project):
    project.add(on(1, "one").user("Carry on").assistant("The courier is late."))
    script = Script(finding("Call `courier --now`.", ("one:2", "courier is late"), ("one:1", "never said")))
    dream_with(script, project)
    (reasons,) = re.findall("^Refused: .*", script.prompts("repair")[0], re.MULTILINE)
    assert [part for part in ("never said", "unconfirmed", "courier --now") if part not in reasons] == []


def test_a_tight_digest_keeps_mended_reads_and_denials_and_drops_frames_and_chatter(project):
    session = on(1, "one").user("Go")
    for number in range(150):
        session.shell(f"step{number} " + "--with this " * 20, f"output {number} " * 40)
    session.read("/shop/conf.yml", "File does not exist.", error=True).read("/shop/etc/conf.yaml", "a: 1")
    session.shell("git push", "PreToolUse:Bash hook error: pushes to main are blocked", error=True)
    frames = "".join(f"\n    at frame{number} (/shop/a.js:{number}:1)" for number in range(30))
    session.shell("node a.js", f"TypeError: basket is undefined{frames}", error=True)
    session.user('<teammate-message teammate_id="b">I am idle, and chatting.</teammate-message>')
    prompt = shown(project.add(session.assistant("Done.")), "analyst")
    assert [
        words for words in ("etc/conf.yaml", "are blocked", "basket is undefined") if words not in prompt
    ] == []
    assert [words for words in ("frame2", "and chatting") if words in prompt] == []


def test_a_range_says_where_it_stopped_and_a_follow_up_replaces_its_finding(project):
    session = on(1, "one").user("We pack orders in paper.")
    for number in range(60):
        session.assistant(f"Remark {number}.")
    better = PAPER | {"text": "All orders are packed in paper."}
    script = Script(
        better,
        analyst=lambda prompt: NOTHING | {"findings": [PAPER], "requests": ["one:1-61"]},
        more=lambda prompt: {"findings": [better | {"number": 1}]},
    )
    dream = dream_with(script, project.add(session))
    assert re.search(r"cut short.*one:\d+-61", script.prompts("more")[0])
    assert len(dream["changes"]) == 1 and PAPER["text"] not in script.prompts("organiser")[0]


NARROWED = "Orders are packed in paper, but glass goes in straw."


def revised(project, note, action, *claims, text=NARROWED):
    project.note("packing.md", note)
    project.add(on(9, "two").user("We pack orders in paper. Glass goes in straw."))
    cited = ("two:1", "We pack orders in paper. Glass goes in straw.")
    dream = dream_with(Script(finding(text, cited, action=action, claims=claims)), project)
    if dream["changes"]:
        run("accept", dream["id"], "--all")
    return dream, project.files()["packing.md"].decode()


def test_a_narrowed_claim_is_one_true_sentence_and_was_not_wrong(project):
    dream, note = revised(project, "- Orders are packed in paper.\n", "narrow", "packing.md:1")
    assert note == f"- {NARROWED}\n"
    assert "proved wrong" not in run("review", dream["id"]) + run("brief", "--memory", project.memory)


def test_a_diagram_is_not_narrowed(project):
    diagram = "```\norders --> packed in paper\n```\n"
    assert revised(project, diagram, "narrow", "packing.md:1")[1] == diagram


@pytest.mark.parametrize("second", ["Glass is sent by courier.", "All orders are packed in paper."])
def test_correcting_two_claims_does_not_write_one_sentence_twice(project, second):
    note = f"- Orders are packed in paper.\n- {second}\n"
    assert revised(project, note, "correct", "packing.md:1", "packing.md:2")[1].count(NARROWED) <= 1


def test_confirming_keeps_the_earlier_evidence(project):
    project.add(on(1, "one").assistant("They pack orders in paper, I think."))
    note = (
        '- Orders are packed in paper.\n  - Evidence: one:1 "pack orders in paper"\n  - Status: unconfirmed\n'
    )
    project.note("packing.md", note)
    proof = finding("", ("two:1", "We pack orders in paper."), action="confirm", claims=["packing.md:1"])
    plan = {"entries": [proof | {"merges": []}], "goal": None, "next_step": None}
    project.add(on(9, "two").user("We pack orders in paper."))
    (change,) = dream_with(Script(organiser=lambda prompt: plan), project)["changes"]
    assert "one:1" in change["after"] and "two:1" in change["after"] and "unconfirmed" not in change["after"]


def test_an_analyst_that_sees_a_part_removed_is_shown_its_claim(project):
    project.note(
        "stock.md", "".join(f"- Shelf {at} holds {'crates and boxes, ' * 20}\n" for at in range(150))
    )
    project.note("parts.md", "- Invoices are drawn by `billing/plotter.py`.\n")
    shown(project.add(on(1, "one").user("Hello")), "analyst")
    project.add(on(2, "two").user("Tidy up").shell("git rm billing/plotter.py"))
    assert "Invoices are drawn" in shown(project, "analyst")
