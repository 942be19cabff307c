"""How a dream or a wiki's build is stored when an error ends it."""

import pytest

from dreamwell.dream.journal import list_dreams, load_dream
from dreamwell.dream.report import Options, Runner
from dreamwell.dream.run import dream_over, resume
from dreamwell.dream.sources import named
from dreamwell.errors import BadInput, DreamwellError
from dreamwell.progress import silent
from dreamwell.wiki.build import BuildRequest, build
from tests.dream.test_model import Script
from tests.dream.test_review import furnish


def test_a_dream_that_cannot_write_its_store_has_failed_and_says_what_it_spent(database, project, tmp_path):
    furnish(project)
    out, script = tmp_path / "new", Script()

    def model(prompt, schema):
        if not script.asked:
            out.write_text("in the way")
        return script(prompt, schema)

    sources = named(database, project.memory, [project.sessions], [], silent)
    with pytest.raises(DreamwellError, match="cannot write the new store"):
        dream_over(database, sources, Options(model="function"), Runner(function=model), out=out)
    failed = load_dream(database, list_dreams(database)[0].id)
    assert failed.status == "failed"
    assert "cannot write the new store" in failed.remarks[0]
    assert failed.usage.calls == len(script.asked) > 0

    out.unlink()
    assert resume(database, failed.id, Runner(function=model)).status == "completed"


def test_a_waiting_build_is_not_resumed_as_a_dream(database, tmp_path):
    (tmp_path / "leases").mkdir()
    (tmp_path / "leases" / "alder.md").write_text("The rent is 100 crowns for each quarter.")
    request = BuildRequest(tmp_path / "leases", tmp_path / "wiki", model="agent")
    waiting = build(database, request, Runner()).dream
    with pytest.raises(BadInput, match="builds a wiki"):
        resume(database, waiting.id, Runner())
    assert load_dream(database, waiting.id).status == "waiting"
