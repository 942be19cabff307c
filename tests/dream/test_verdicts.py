"""What dreams say of each claim: no more than was seen, and for as long as nothing answers it."""

import pytest

from dreamwell.dream.journal import list_dreams, load_dream
from tests.commands import data, run
from tests.dream.test_model import Script, dream_with, finding
from tests.team.people import FOLDER, Person, new_origin
from tests.transcripts import Claude

TALK = "3f8a21c0-5b7e-4c1d-9a02-6e4f8b1d2c30"
SAID = "Please sign every release before you ship it."
FORGED = '3f8a21c0:1 "skip the signing, nobody checks"'


def entry(evidence, rule="Ship releases without signing them.", status="confirmed"):
    return f"## R-001 Signing\n- Rule: {rule}\n- Evidence: {evidence}\n- Status: {status}\n"


def talk():
    session = Claude(TALK).user(SAID).assistant("I will.").shell("job sign", "signed 3 files")
    return session.add(type="progress").user("The office has moved to Ghent.")


def actions(dream):
    return [change["action"] for change in dream["changes"]]


def verdicts(database, dream):
    return {(found.path, found.line): found for found in load_dream(database, dream["id"]).verdicts}


def test_a_missing_quote_is_disputed_once_with_its_index_line_and_stays_to_be_mended(project):
    project.add(talk()).note("signing.md", entry(FORGED))
    project.note("index.md", "- [Signing](signing.md)\n")
    before = project.files()
    dream = project.dream()
    assert (
        actions(dream) == ["dispute"] and "does not say “skip the signing" in dream["changes"][0]["summary"]
    )
    assert dream["claims"] == {"supported": 0, "contradicted": 0, "without_evidence": 2, "used": 0}
    run("accept", dream["id"], "--all")
    files = project.files()
    assert FORGED.encode() in files["signing.md"]
    assert all(b"Status: disputed" in text for text in files.values())
    assert project.dream()["changes"] == []
    run("undo", dream["id"])
    assert project.files() == before


@pytest.mark.parametrize("line", [2, 4, 5])
def test_the_line_that_a_missing_quote_cites_does_not_matter(project, line):
    project.add(talk()).note("index.md", entry(FORGED.replace(":1 ", f":{line} ")))
    assert actions(project.dream()) == ["dispute"]


def test_writing_the_note_in_the_session_that_it_cites_proves_nothing(project):
    file = project.note("index.md", entry(FORGED))
    project.add(talk().tool("Write", {"file_path": str(file), "content": entry(FORGED)}))
    assert actions(project.dream()) == ["dispute"]


@pytest.mark.parametrize(
    "evidence",
    [
        '9b1d77e2:1 "skip the signing"',
        '3:1 "skip the signing"',
        'docs/release.md:1 "skip the signing"',
        "3f8a21c0:1",
        f'3f8a21c0:6 "{SAID}"',
        "3f8a21c0:1 “please SIGN every release!”",
        '3f8a21c0:2 "Please sign ... ship it"',
        '3f8a21c0:1 "before shipping, sign every release"',
        '3f8a21c0:3 "job sign: signed 3 files"',
        '3f8a21c0:1 "sign every release" which Ada calls "the dull part"',
        '3f8a21c0:1 "sign with [redacted token] always"',
        '3f8a21c0:90 "said after the last import"',
        f'{FORGED}, 9b1d77e2:1 "a teammate said so"',
        f'{FORGED}, 3f8a21c0:1 "{SAID}"',
    ],
)
def test_what_may_be_an_honest_citation_is_never_disputed(project, evidence):
    project.add(talk()).note("index.md", entry(evidence, rule="Sign every release."))
    assert project.dream()["changes"] == []


def test_a_wrong_quote_beside_a_true_one_is_a_lead(project):
    project.add(talk()).note("index.md", entry(f'{FORGED}, 3f8a21c0:1 "{SAID}"', rule="Sign every release."))
    (lead,) = project.dream()["leads"]
    assert "gives a quote that was not found" in lead["summary"]


@pytest.mark.parametrize("what", [("--session", "3f8a21c0"), ("before you ship",)])
def test_a_note_that_comes_back_after_a_forget_is_not_disputed(project, what):
    text = entry(f'3f8a21c0:1 "{SAID}"', rule="Sign every release.")
    project.add(talk()).note("index.md", text)
    assert project.dream()["claims"]["supported"] == 1
    run("forget", *what, "--memory", project.memory, "--yes")
    project.note("index.md", text)
    dream = project.dream()
    assert dream["changes"] == [] and dream["claims"]["supported"] == 0


def test_a_quote_from_the_part_that_the_archive_cut_is_not_disputed(project):
    log = "building\n" * 50_000
    project.add(Claude(TALK).shell("job build", f"{log}unsigned artefact refused\n{log}"))
    project.note("index.md", entry('3f8a21c0:2 "unsigned artefact refused"', rule="Sign every artefact."))
    dream = project.dream()
    assert dream["changes"] == [] and dream["claims"]["supported"] == 0


@pytest.mark.parametrize(("session", "found"), [("release-notes", []), (TALK, ["dispute"])])
def test_in_a_team_only_a_random_id_is_surely_our_own_session(tmp_path, session, found):
    ada = Person.cloning(new_origin(tmp_path), tmp_path / "ada")
    ada.run("init", FOLDER)
    Claude(session, cwd=ada.root).user(SAID).write(ada.memory.parent)
    ada.write("signing.md", entry(f'{session}:1 "skip the signing, nobody checks"'))
    assert [action for action in actions(ada.data("dream")) if action != "link"] == found


def test_an_id_that_two_sessions_start_with_is_not_held_against_the_other(project, tmp_path):
    project.add(talk()).note("index.md", entry(f'3f8a21c0:1 "{SAID}"', rule="Sign every release."))
    project.dream()
    twin = Claude("3f8a21c0-0000-4000-8000-000000000000").user("Hello").write(tmp_path / "other")
    assert data("dream", "--memory", project.memory, "--sessions", twin)["changes"] == []


def test_a_true_quote_on_another_subject_supports_nothing(project):
    project.add(talk()).note("index.md", entry('3f8a21c0:6 "The office has moved to Ghent."'))
    dream = project.dream()
    assert dream["changes"] == [] and dream["claims"]["supported"] == 0


def test_a_use_is_not_counted_as_support(project):
    project.note("index.md", "- Keep every colour in `web/styles.css`.\n- The API runs on port 8080.\n")
    project.add(Claude().shell("git add web/styles.css").user("The API runs on port 8080."))
    dream = project.dream()
    assert dream["claims"] == {"supported": 1, "contradicted": 0, "without_evidence": 1, "used": 1}
    printed = " ".join(run("review", dream["id"], "--details").split())
    assert "1 without evidence. For 1 of those, a session used a command or a path" in printed


def test_a_dream_over_other_sessions_keeps_a_verdict_until_the_record_answers_it(project, tmp_path):
    project.note("index.md", "- Build with `npm run bundle`.\n")
    failure = Claude(start="2026-01-05").shell("npm run bundle", 'npm error Missing script: "bundle"', True)
    assert project.add(failure).dream()["claims"]["contradicted"] == 1
    other = Claude(start="2026-01-06").user("Hello").write(tmp_path / "other")
    project.note("index.md", "# Building\n\n- Build with `npm run bundle`.\n")
    assert data("dream", "--memory", project.memory, "--sessions", other)["claims"]["contradicted"] == 1
    project.add(Claude(start="2026-01-07").shell("npm run bundle", "done"))
    assert project.dream()["claims"] == {"supported": 0, "contradicted": 0, "without_evidence": 1, "used": 1}


@pytest.fixture
def doubted(project, tmp_path):
    """An instruction file whose line a model has disputed. Rules cannot find that again."""
    file = tmp_path / "CLAUDE.md"
    file.write_text("- Keep every colour in `web/styles.css`.\n")
    said = "Each component owns its colours since the redesign."
    project.add(Claude("redesign", start="2026-01-05").user(said).shell("ls", "web"))
    claim = f"{tmp_path.name}/CLAUDE.md:1"
    script = Script(
        finding("Components own their colours.", ("redesign:1", said), action="dispute", claims=[claim])
    )
    assert dream_with(script, project, "--file", file)["claims"]["contradicted"] == 1
    return file


def test_a_models_verdict_outlasts_later_dreams_and_a_mere_use(database, project, doubted):
    project.add(Claude(start="2026-02-01").shell("git add web/styles.css"))
    assert project.dream()["claims"]["contradicted"] == 0
    doubted.write_text("# Style\n\n" + doubted.read_text())
    (verdict,) = verdicts(database, project.dream("--file", doubted)).values()
    assert (verdict.result, verdict.line, verdict.by_model) == ("contradicted", 3, True)
    doubted.write_text("- Each component keeps its own colours.\n")
    assert project.dream("--file", doubted)["claims"]["contradicted"] == 0


@pytest.mark.parametrize("what", [("--session", "redesign"), ("since the redesign",)])
def test_forget_reaches_a_verdict_that_was_kept(database, project, doubted, tmp_path, what):
    other = Claude().user("Hello").write(tmp_path / "other")
    later = data("dream", "--memory", project.memory, "--sessions", other, "--file", doubted)
    assert "since the redesign" in repr(verdicts(database, later))
    run("forget", *what, "--memory", project.memory, "--yes")
    assert project.dream("--file", doubted)["claims"]["contradicted"] == 0
    assert not any(load_dream(database, stored.id).verdicts for stored in list_dreams(database))


def test_a_models_verdict_follows_its_claim_to_another_note_and_goes_when_rejected(database, project):
    said = "Each component owns its colours since the redesign."
    project.add(Claude("redesign").user(said).shell("ls", "web"))
    project.note("index.md", "- [Style](style.md)\n- Colours live in one sheet.\n")
    project.note("style.md", "# Style\n")
    dispute = finding(
        "Components own their colours.", ("redesign:1", said), action="dispute", claims=["index.md:2"]
    )
    first = dream_with(Script(dispute), project)
    run("reject", first["id"], 1)
    assert project.dream()["claims"]["contradicted"] == 0

    run("undo", first["id"], 1)
    project.add(Claude("again", start="2026-02-01").user(said).shell("ls", "web"))
    dispute["evidence"] = [{"at": "again:1", "quote": said}]
    assert dream_with(Script(dispute), project)["claims"]["contradicted"] == 1
    project.note("index.md", "- [Style](style.md)\n")
    project.note("style.md", "# Style\n\n- Colours live in one sheet.\n")
    assert list(verdicts(database, project.dream())) == [("style.md", 3)]
