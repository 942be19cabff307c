"""Make the small, made-up project that the guide uses. Usage: practice_project.py FOLDER

It is a git repository whose AGENTS.md has gone stale. The bundled example's four sessions are archived as
if they had run there. It needs git and `dreamwell` on the PATH, and touches no agent's own files.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

SESSIONS = Path(__file__).resolve().parents[1] / "src" / "dreamwell" / "example" / "sessions"
FILES = {
    "AGENTS.md": """\
# Bakery orders

## Conventions

- Queries go through `src/db.py`.
- Run `make lint` before you commit.
- The dev server listens on port 8080.
""",
    "Makefile": "codegen:\n\t@echo wrote client\n\ntest:\n\t@echo 41 passed\n\nserve:\n\t@echo listening\n",
    "src/db.py": '"""Queries over the orders."""\n',
    "schema/order.yaml": "order:\n  total: int\n",
    "handbook/orders.md": """\
# Orders

Customers order online or at the counter, at least one day ahead.

## Cancelling

A customer may cancel an order until noon on the day before, and gets a full refund.

## Picking up

Orders wait on the shelf by the door, under the customer's name, until the shop closes.
""",
    "handbook/wholesale.md": """\
# Wholesale

Cafés and hotels have standing orders, which get the early slots in the ovens.

## Cancelling

A café that wants to cancel a standing order must give two weeks' notice. There is no refund.

## Invoices

Invoices go out on the first of the month, and are due within thirty days.
""",
}


def make_project(folder: Path) -> None:
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    git(folder, "init", "--quiet")
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--message", "Take orders")
    git(folder, "mv", "src/db.py", "src/queries.py")
    git(folder, "commit", "--quiet", "--message", "Name the queries")


def git(folder: Path, *arguments: str) -> None:
    author = ["-c", "user.name=Baker", "-c", "user.email=baker@example.com"]
    subprocess.run(["git", *author, *arguments], cwd=folder, check=True)


def archive_sessions(folder: Path) -> None:
    in_json = json.dumps(folder.as_posix())[1:-1]
    with tempfile.TemporaryDirectory() as copies:
        for session in SESSIONS.glob("*.jsonl"):
            text = session.read_text(encoding="utf-8").replace("/home/baker/orders", in_json)
            (Path(copies) / session.name).write_text(text, encoding="utf-8")
        if subprocess.run(["dreamwell", "import", copies], cwd=folder, check=False).returncode:
            sys.exit("The sessions were not archived. Try a folder name that you have not used before.")


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("Name one folder that does not exist yet.")
    project = Path(sys.argv[1]).resolve()
    make_project(project)
    archive_sessions(project)
