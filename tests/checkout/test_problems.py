import json

import pytest

from dreamwell.checkout.problems import find_problems
from dreamwell.checkout.repository import Checkout
from tests.checkout.repositories import Repository
from tests.test_project import git


@pytest.fixture
def shop(tmp_path):
    files = ("src/app.py", "src/cart/total.py", "src/old.py", "docs/guide.md", "tools/run.sh", "lib/a.py")
    repository = Repository(tmp_path, *files)
    repository.remove("src/old.py", "lib")
    repository.commit({".gitignore": "src/built/\n"})
    return repository


def package(**scripts):
    return json.dumps({"scripts": scripts}, indent=2)


def test_a_rename_is_followed_to_its_end_and_the_line_mended(shop):
    first = shop.move("src/app.py", "src/main.py")
    shop.move("src/main.py", "server/main.py")
    shop.move("src/cart", "src/basket")
    file, folder = shop.problems("Intro\r\n- `src/app.py:12` calls `src/cart/`.\r\n")
    assert (file.line, file.commit, file.moved_to) == (2, first, "server/main.py")
    assert folder.moved_to == "src/basket"
    assert file.mended == folder.mended == "- `server/main.py:12` calls `src/basket/`."


@pytest.mark.parametrize(
    ("path", "line", "mended"),
    [
        ("src/AGENTS.md", "[a](../docs/guide.md#top)", "[a](../docs/manual.md#top)"),
        ("AGENTS.md", "[docs/guide.md](docs/guide.md)", "[docs/manual.md](docs/manual.md)"),
        ("AGENTS.md", "@docs/guide.md", "@docs/manual.md"),
        ("AGENTS.md", "Read docs/guide.md.", "Read docs/manual.md."),
        ("docs/AGENTS.md", "Read `guide.md`.", "Read `manual.md`."),
        ("AGENTS.md", "Run `cat ./docs/guide.md`", "Run `cat ./docs/manual.md`"),
        (None, "Read `docs/guide.md`.", "Read `docs/manual.md`."),
    ],
)
def test_a_mended_path_is_written_as_the_old_one_was(shop, path, line, mended):
    shop.move("docs/guide.md", "docs/manual.md")
    assert [problem.mended for problem in shop.problems(line, path)] == [mended]


def test_a_removal_names_its_commit_and_a_staged_rename_needs_none(shop):
    commit = shop.remove("tools")
    git(shop.root, "mv", "src/app.py", "src/main.py")
    removed, staged = shop.problems("`tools/run.sh` starts `src/app.py`")
    assert (removed.commit, removed.moved_to, removed.mended) == (commit, None, None)
    assert (staged.commit, staged.moved_to) == (None, "src/main.py")


@pytest.mark.parametrize(
    "text",
    [
        "See `src/nowhere.py`.",
        "See `old.py`.",
        "Do not edit `lib/`.",
        "Lint `lib/**/*.py`.",
        "See [the plan](docs/plan.md).",
        "```sh\n./scripts/deploy.sh --now\n```",
        "```sh\ncd src && python old.py\n```",
        "- `src/`: code\n- `docs/`: pages\n- `assets/`: pictures\n- `tools/`: scripts",
    ],
)
def test_dead_references(shop, text):
    assert len(shop.problems(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "`total.py`, `cart/total.py`, `src/cart/total` and `src/app.py::main`",
        "`src/built/client.py`",
        "`origin/main`, `text/html`, `@scope/name`, `/api/users`, `~/.config/app.toml`, and/or Node.js",
        "Create `src/old.py` first. Then fill `src/old.py`.",
        "`src/old.py` was removed.",
        "If `src/old.py` exists, read it.",
        "Name it well, e.g. `src/orders.py`.",
        "`src/<name>.py`, `src/foo.py`, `src/MyThing.py`",
        "[site](https://example.org/a.md), [text](url), [`src/old.py`](https://example.org)",
        "```python\nopen('src/old.py')\n```",
        "```sh\nmkdir lib\ncat a > src/old.py\n```",
        "```sh\ngit clone address other\ncd other\n./tools/build.sh\n```",
        "<!-- `src/old.py`\n```sh\ncat src/old.py\n```\n-->",
        "`src/old.py` <!-- dreamwell: ignore -->",
        "<!-- dreamwell: ignore -->\n\n```sh\ncat src/old.py\n```",
        "`src/old.py`\n\n<!-- dreamwell: ignore-file -->",
        "```\nother-project/\n├── app/\n│   └── page.tsx\n└── src/\n```",
    ],
)
def test_no_false_alarm(shop, text):
    assert shop.problems(text) == []


def test_a_mark_covers_one_line(shop):
    text = "<!-- dreamwell: ignore -->\n- `src/old.py`\n- `lib/` `<!-- dreamwell: ignore -->`"
    assert shop.dead(text) == ["lib/"]


def test_what_comes_and_goes_is_not_dead(shop):
    for _ in range(3):
        shop.commit({"review/notes.md": "Notes"})
        shop.remove("review")
    assert shop.dead("Drafts go in `review/`.") == []


@pytest.mark.parametrize(
    "tree",
    [
        "shop/\n├── src/\n│   ├── app.py  # starts\n│   ├── {name}/\n│   │   └── a.py\n"
        "│   └── lost.py\n└── docs/",
        "src/\n|-- app.py\n|-- cart/\n`-- lost.py",
        "src/\n  app.py   the start\n  lost.py\ndocs/",
    ],
)
def test_entries_of_a_tree(shop, tree):
    assert shop.dead(f"```\n{tree}\n```") == ["src/lost.py"]


def test_package_scripts(shop):
    shop.commit(
        {"package.json": package(unit="vitest", lint="eslint"), "web/package.json": package(dev="vite")}
    )
    commit = shop.commit({"package.json": package(test="vitest", lint="eslint")})
    (renamed,) = shop.problems("Run `pnpm unit` first.")
    assert (renamed.commit, renamed.moved_to, renamed.mended) == (commit, "test", "Run `pnpm test` first.")
    fine = "`npm test`, `npm run dev`, `npm ci`, `yarn tsc`, `pnpm --filter a run b`, `npm run <script>`"
    assert shop.dead(fine) == []
    assert shop.dead("`npm run build`, `cd web && yarn e2e:ci`") == ["npm run build", "yarn e2e:ci"]
    assert shop.dead("`npm run dev`", "src/AGENTS.md") == ["npm run dev"]


def test_make_and_just(shop):
    makefile = "include more.mk\nFLAGS := a\n.PHONY: lost\nbuild test: a\n\techo x: y\nrun-%:\n\ttrue\n"
    justfile = "set dotenv-load\nlost := 'a'\nalias t := test\nmod web\n@test name='a:b':\n  true\n"
    shop.commit({"Makefile": makefile, "more.mk": "ship:\n", "justfile": justfile})
    fine = "`make -j 4 test A=1`, `make ship`, `make run-api`, `just t`, `just test a`, `just web::dev`"
    assert shop.dead(fine + "\n```\nmake sure that it works\n```") == []
    assert shop.dead("`make lost`, `make FLAGS`, `just ship`") == ["make lost", "make FLAGS", "just ship"]
    shop.commit({"Makefile": "include $(SDK)/rules.mk\n"})
    assert shop.dead("`make anything`") == []


def test_a_missing_or_broken_manifest_is_named_and_the_rest_goes_on(shop):
    shop.commit({"package.json": "{,"})
    checkout = Checkout(shop.root)
    problems = find_problems(checkout, "`npm run a`, `make b`, `lib/`, [up](../other)", "AGENTS.md")
    assert [problem.reference for problem in problems] == ["lib/"]
    broken, missing, link = checkout.remarks
    assert "package.json could not be read" in broken
    assert "no Makefile" in missing
    assert "leaves the repository" in link


def test_a_committed_link_to_a_file_outside_is_dead(shop):
    assert shop.dead("[a](../../plan.md) [b](../../../blob/main/a.md)", "docs/guide.md") == ["../../plan.md"]


def test_a_skill_for_any_project_is_not_held_against_this_one(shop):
    skill = ".claude/skills/ship/SKILL.md"
    assert shop.dead("Run `tools/run.sh`, then see `src/index.ts`.", skill) == ["src/index.ts"]
    assert shop.dead("See `src/index.ts`, `app/page.tsx` and `pages/api.ts`.", skill) == []
