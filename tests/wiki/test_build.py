import json
import shutil

import pytest
from markdown_it import MarkdownIt

from dreamwell.database.connection import open_database
from dreamwell.dream import review
from dreamwell.dream.gate.check import check
from dreamwell.dream.proposal import Edit, Evidence, Proposal
from dreamwell.dream.record import Record
from dreamwell.dream.report import Refused
from dreamwell.errors import BadInput
from dreamwell.wiki.budget import budget_for
from dreamwell.wiki.check import check_wiki
from dreamwell.wiki.pages import Page
from dreamwell.wiki.parsing import read_page
from dreamwell.wiki.reading import sentences
from dreamwell.wiki.statements import Citation, Quote, Statement


def changed(build):
    return {change.path: (change.action, change.decision) for change in build.dream.changes}


def test_a_wiki_quotes_what_matters_within_its_budget(farm, names):
    built = farm.build()
    pages = farm.pages()
    assert all(fact in pages[f"sources/{name.lower()}.md"] for name in names for fact in farm.facts(name))
    assert built.figures.size == sum(len(text.encode()) for text in pages.values())
    assert built.figures.size <= built.figures.source_size / 5
    assert [path for path in pages if path.startswith("topics/")] == ["topics/what-is-the-rent.md"]
    assert "crowns for each quarter" in pages["topics/what-is-the-rent.md"]
    for evidence in (each for change in built.dream.changes for each in change.evidence):
        line = (farm.sources / evidence.session).read_text().split("\n")[evidence.line - 1]
        assert line and evidence.quote.startswith(line)
    assert check_wiki(farm.database, farm.out).is_sound


@pytest.mark.parametrize("focus", ["", "barley"])
@pytest.mark.parametrize("share", [0.01, 0.05, 1])
def test_any_budget_is_kept_and_no_page_is_a_copy(farm, share, focus):
    built = farm.build(focus=focus, share=share)
    assert built.figures.covered and built.figures.size <= share * built.figures.source_size
    assert check_wiki(farm.database, farm.out).is_sound


def test_a_large_corpus_gets_a_far_smaller_share():
    assert budget_for(5_000_000) == 1_000_000
    assert budget_for(1_700_000_000) < 17_000_000 / 4


@pytest.mark.parametrize("focus", ["rent", "barley"])
def test_only_the_pages_of_changed_sources_are_redone(farm, focus):
    farm.build(focus=focus)
    assert not farm.build(focus=None).dream.changes
    farm.write("Elm", rent=700)
    (farm.sources / "fir.md").unlink()
    sources = {path: what for path, what in changed(farm.build(focus=None)).items() if "sources/" in path}
    assert sources == {"sources/elm.md": ("correct", "accepted"), "sources/fir.md": ("retire", "accepted")}
    assert "101 crowns" not in farm.pages()["sources/elm.md"]
    assert check_wiki(farm.database, farm.out).is_sound


def test_a_shrinking_folder_keeps_the_budget_and_a_new_document_gets_a_page(farm):
    (farm.sources / "bulk.txt").write_text("Nothing of interest stands in this line.\n" * 4000)
    farm.build(focus="barley")
    (farm.sources / "bulk.txt").unlink()
    farm.build(focus="barley")
    assert check_wiki(farm.database, farm.out).is_sound
    farm.write("Ivy")
    farm.build(focus="barley")
    assert "sources/ivy.md" in farm.pages()
    assert check_wiki(farm.database, farm.out).is_sound


def test_an_edited_page_waits_for_review(farm):
    farm.build()
    for path in ("sources/elm.md", "sources/fir.md", "index.md", "log.md"):
        farm.append(path, "\nA remark of my own.\n")
    before = farm.pages()
    assert set(changed(farm.build())) <= {"log.md"}
    farm.write("Elm", rent=700)
    (farm.sources / "fir.md").unlink()
    built = farm.build()
    assert changed(built)["sources/elm.md"] == ("correct", "open")
    assert all(
        farm.pages()[path] == before[path] for path in ("sources/elm.md", "sources/fir.md", "index.md")
    )
    assert "A remark of my own." in farm.pages()["log.md"]
    assert any("fir.md is gone" in remark for remark in built.dream.remarks)
    review.accept(farm.database, built.dream.id)
    assert "701 crowns" in farm.pages()["sources/elm.md"]
    review.undo(farm.database, built.dream.id)
    assert farm.pages()["sources/elm.md"] == before["sources/elm.md"]


def test_a_rejected_page_stays_away_until_its_source_changes(farm):
    dream = farm.build(review=True).dream
    assert not farm.pages()
    review.reject(
        farm.database, dream.id, [each.number for each in dream.changes if each.path == "sources/elm.md"]
    )
    review.accept(farm.database, dream.id)
    farm.build()
    assert "sources/elm.md" not in farm.pages() and check_wiki(farm.database, farm.out).is_sound
    farm.write("Elm", rent=700)
    farm.build()
    assert "sources/elm.md" in farm.pages()


def test_another_host_goes_on_from_a_checkout_with_other_line_ends(farm, tmp_path):
    farm.build()
    for path, text in farm.pages().items():
        (farm.out / path).write_bytes(text.replace("\n", "\r\n").encode())
    farm.sources = shutil.copytree(farm.sources, tmp_path / "there" / "leases")
    farm.out = shutil.copytree(farm.out, tmp_path / "there" / "wiki")
    farm.database = open_database(tmp_path / "other-home")
    assert check_wiki(farm.database, farm.out).is_sound
    assert not farm.build(focus=None).dream.changes


def test_a_dead_link_is_repointed_or_gets_its_page(farm):
    farm.build()
    (farm.out / "mine.md").write_text(
        "# Mine\n\nSee [the owner](damson-lease.md), [[Dog]] and [more](zeppelins.md).\n"
    )
    assert len(check_wiki(farm.database, farm.out).dead_links) == 3
    built = farm.build()
    assert "[the owner](sources/damson.md), [[Dog]]" in farm.pages()["mine.md"]
    assert "> A dog or other pet" in farm.pages()["Dog.md"]
    assert built.figures.open == ("zeppelins",)
    result = check_wiki(farm.database, farm.out)
    assert [each.detail for each in result.dead_links] == ["zeppelins.md"]
    assert not (result.orphans or result.stale_quotes or farm.build().dream.changes)


def test_sources_stay_text_and_keep_no_secret(farm):
    token = "ghp_" + "a1B2" * 9
    markup = "The rent ![x](https://example.org/x.png) is <script>[[due]]</script> at `noon` [here](gone.md)."
    farm.write("Elm", extra=f"{markup}\n\nThe rent portal takes the token {token} from every tenant.")
    (farm.sources / "elm.md").rename(farm.sources / "elm [x](y) #1.txt")
    (farm.sources / "picture.bin").write_bytes(b"\0\1\2")
    built = farm.build()
    whole = "\n\n".join(text.partition("\n---\n")[2] for text in farm.pages().values())
    assert markup in whole and "rent portal" in whole and token not in whole
    html = MarkdownIt().render(whole)
    assert "<img" not in html and "<script" not in html and 'href="gone.md"' not in html
    assert [each.path for each in built.dream.inputs.skipped] == ["picture.bin"]
    assert check_wiki(farm.database, farm.out).is_sound


def test_a_transcript_reads_as_a_conversation(farm):
    said = [
        "Good morning to you, and what a fine morning it is.",
        'The rent is "late" again,\nso write to them.',
    ]
    lines = [
        json.dumps({"role": "user", "content": text, "timestamp": "2024-05-06T07:00:00Z"}) for text in said
    ]
    (farm.sources / "call.jsonl").write_text("\n".join(lines))
    farm.build()
    page = farm.pages()["sources/call.md"]
    assert 'User: The rent is "late" again, so write to them.' in page
    assert '"role"' not in page and 'date: "2024-05-06"' in page
    assert check_wiki(farm.database, farm.out).is_sound


def test_a_wiki_inside_its_sources_is_not_one_of_them(farm):
    farm.out = farm.sources / "wiki"
    farm.build()
    again = farm.build()
    assert again.figures.documents == 8 and not again.dream.changes


def test_a_folder_of_other_files_is_refused(farm):
    farm.out.mkdir()
    (farm.out / "index.md").write_text("Mine.")
    with pytest.raises(BadInput, match="neither empty nor a wiki"):
        farm.build()
    farm.out = farm.sources
    with pytest.raises(BadInput, match="folder of its own"):
        farm.build()


@pytest.mark.parametrize(
    ("evidence", "text", "reason"),
    [
        (Evidence("a.md", 2, "two three"), "> two three\n", None),
        (Evidence("a.md", 1, "two three"), "> two three\n", "does not say"),
        (Evidence("a.md", 9, "two"), "> two\n", "does not say"),
        (Evidence("b.md", 2, "two"), "> two\n", "no document"),
        (Evidence("a.md", 2, "two"), "> two\n\n> four\n", "without a source"),
    ],
)
def test_the_gate_holds_a_page_to_its_documents(evidence, text, reason):
    record = Record({}, (), lambda id: (), documents={"a.md": "one\ntwo\nthree"}.get)
    (decision,) = check(
        record, [Proposal("add", "", evidence=(evidence,), edits=(Edit("p.md", 1, 0, text),))]
    )
    assert reason in decision.reason if reason else not isinstance(decision, Refused)


def test_a_page_reads_back_as_it_was_written():
    source = 'a "b": (c) #1.md'
    cited = Citation(source, 3, 5, "2020-01-01", "ab12")
    quotes = (
        Quote("`a` [b](c)", label="<x> *y*"),
        Quote("> out\n```\n\n  in", is_code=True, language="sh"),
        Quote("Steps:\n- one `<b>`\n   - two"),
    )
    statements = (
        Statement((cited,), "# [z]\\ runs `a | [b](c#L1)` ([x", quotes, "*x* | `y`"),
        Statement(
            (cited, Citation("d/e.md", 9, 9, "", "cd34", replaces=True)), "合同不得转让。", heading="Next"
        ),
        Statement((Citation(source, 7),), quotes=(Quote("Plain."),), heading="Next"),
    )
    page = Page(
        "sources/a.md", "<T>", "../my docs", "- s `t`", ("N", "[M]"), statements, "1", True, source, "", 0
    )
    assert read_page(page.path, page.text, page.base) == page


@pytest.mark.parametrize(
    "text", ["x" * 9000, " " * 5000 + "a" * 5000, "One. Two.\n\n\n- 三。" * 400, "a." + "\n " * 9000]
)
def test_sentences_lose_nothing_and_know_their_places(text):
    found = sentences(text)
    assert "".join("".join(each.quote for each in found).split()) == "".join(text.split())
    assert all(text[each.start : each.end].split() == each.quote.split() for each in found)
