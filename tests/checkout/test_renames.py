"""A dream makes an edit of each mended line, so a doubtful rename must have none."""

import pytest

from tests.checkout.repositories import Repository


@pytest.fixture
def shop(tmp_path):
    repository = Repository(tmp_path, "src/db.py", "src/app.py", "lib/a.py", "lib/b.py", "lib/c.py")
    repository.move("src/db.py", "src/store.py")
    return repository


@pytest.mark.parametrize(
    "text",
    [
        "Never import from `src/db.py`; use `src/store.py`.",
        "❌ `src/db.py` ✅ `src/store.py`",
        "`src/db.py` → `src/store.py`",
        "`src/db.py` → `store.py`",
        "[then](src/db.py), [now](./src/store.py)",
        "| Before | After |\n|---|---|\n| `src/db.py` | `src/store.py` |",
        "不要再导入 `src/db.py`，请用 `src/store.py`。",
        "Never import from `src/db.py`.",
        "Do not import:\n- `src/db.py`",
        "On the `v1` branch, queries are in `src/db.py`.",
        "在 `v1` 分支上，查询在 `src/db.py`。",
    ],
)
def test_an_old_name_that_is_meant_raises_no_alarm(shop, text):
    assert shop.problems(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Do not edit `src/db.py`.",
        "`src/db.py` must not be imported.",
        "Mind `src/db.py`. Never import it.",
        "## Don'ts\n\n- Import `src/db.py`",
        "| Forbidden | Why |\n|---|---|\n| `src/db.py` | slow |",
        "```sh\n# Wrong\npython src/db.py\n```",
        "- Then: `src/db.py`\n- Now: `src/store.py`",
    ],
)
def test_a_rename_that_could_change_the_meaning_is_left_to_a_person(shop, text):
    (problem,) = shop.problems(text)
    assert (problem.moved_to, problem.mended) == ("src/store.py", None)


def test_a_path_named_twice_on_a_line_is_one_problem(shop):
    (problem,) = shop.problems("[src/db.py](src/db.py#L3) and `src/db.py:12`")
    assert problem.mended == "[src/store.py](src/store.py#L3) and `src/store.py:12`"


def test_an_unrelated_namesake_does_not_hide_a_rename(shop):
    shop.commit({"old/src/db.py": "Something else"})
    (problem,) = shop.problems("This folder has `src/db.py`.")
    assert (problem.moved_to, problem.mended) == ("src/store.py", None)
    assert shop.problems("In `old/`, see `src/db.py`.") == []


def test_two_empty_files_are_no_rename(shop):
    shop.commit({"src/py.typed": ""})
    (shop.root / "src/py.typed").unlink()
    commit = shop.commit({"logs/.gitkeep": ""})
    (problem,) = shop.problems("See `src/py.typed`.")
    assert (problem.commit, problem.moved_to, problem.mended) == (commit, None, None)


def test_an_empty_file_moves_with_its_folder(shop):
    shop.commit({"lib/__init__.py": ""})
    shop.move("lib", "core")
    problems = shop.problems("`lib/` has `lib/__init__.py`")
    assert [problem.mended for problem in problems] == ["`core/` has `core/__init__.py`"] * 2


@pytest.mark.parametrize("in_one_commit", [True, False])
def test_a_split_folder_is_not_renamed(shop, in_one_commit):
    (shop.root / "lib/c.py").rename(shop.root / "src/c.py")
    if not in_one_commit:
        shop.commit()
    (shop.root / "lib").rename(shop.root / "core")
    commit = shop.commit()
    (problem,) = shop.problems("Helpers are in `lib/`.")
    assert (problem.reason, problem.mended) == (f"was split up in {commit[:10]}", None)
