import json

import pytest

from tests.checkout.repositories import Repository


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    gone = (".env", "yarn.lock", "setup.py", "Dockerfile", "src/auth.ts", "src/cart.js")
    kept = ("src/store.ts", "src/cart.ts", "src/view.tsx", "src/job.mts", "test/all.ts", "docs/guide.md")
    repository = Repository(tmp_path_factory.mktemp("site"), *gone, *kept)
    repository.commit({"package.json": json.dumps({"scripts": {"build": "tsc", "lint": "eslint"}})})
    repository.remove(*gone)
    repository.commit(
        {
            "package.json": json.dumps({"scripts": {"build": "tsc"}}),
            "apps/front/package.json": json.dumps({"name": "@site/web", "scripts": {"dev": "vite"}}),
        }
    )
    return repository


@pytest.mark.parametrize(
    "text",
    [
        "Never read or print `.env` files.",
        "Never read, print or commit `.env`, `yarn.lock` or `setup.py`.",
        "Never commit a `yarn.lock`; we use pnpm.",
        "不要提交 `yarn.lock`。",
        "禁止使用 `yarn.lock`。",
        "不要使用 `setup.py`。",
        "Avoid `npm run lint`; use biome.",
        "Import `src/store.js`, `src/view.jsx` and `src/job.mjs`.",
        "~~`src/auth.ts`~~ and ~~see [it](src/auth.ts)~~",
        "Tests mirror `src/x/y.ts`.",
        "Coverage lands in `test/coverage/index.html`.",
        "Open `test/coverage/index.html`.",
        "Docs are served at `docs/index.html` after `mkdocs build`.",
        "In the backend repo, see `src/main/App.java`.",
        "`npm run env`",
        "`pnpm --filter web run dev`, `pnpm --filter web exec tsc`, `pnpm --filter 'web...' run nope`",
        "`pnpm --filter web --filter api run nope`",
        "`src/auth.ts` was deleted last week.",
        "`src/auth.ts` gets deleted by the build.",
        "Deleted files are `src/auth.ts` and `setup.py`.",
        "设计见src/设计.md和旧src/main.ts。",
    ],
)
def test_no_false_alarm(site, text):
    assert site.problems(text) == []


@pytest.mark.parametrize(
    ("text", "dead"),
    [
        ("Never parse tokens yourself, use `src/auth.ts`.", "src/auth.ts"),
        ("Never push without running `npm run lint`.", "npm run lint"),
        ("Don't forget to run `npm run lint`.", "npm run lint"),
        ("In this repo, see `src/auth.ts`.", "src/auth.ts"),
        ("~~`setup.py`~~ `src/auth.ts`", "src/auth.ts"),
        ("See `src/cart.js`.", "src/cart.js"),
        ("`pnpm lint`", "pnpm lint"),
        ("`yarn lint`", "yarn lint"),
        ("`bun run lint`", "bun run lint"),
        ("`pnpm --filter web run nope`", "pnpm --filter web run nope"),
        ("`pnpm --filter=@site/web run build`", "pnpm --filter @site/web run build"),
        ("认证逻辑在src/auth.ts中。", "src/auth.ts"),
        ("`src/auth.ts` handles deleted accounts.", "src/auth.ts"),
        ("Deleted users are purged by `src/auth.ts`.", "src/auth.ts"),
        ("The image is built from `Dockerfile`.", "Dockerfile"),
    ],
)
def test_dead_references(site, text, dead):
    assert site.dead(text) == [dead]
