"""The benchmarks that need no more than the data, one after another: `python -m benchmarks DATA [NAME...]`.

Run it on a quiet machine.
"""

import subprocess
import sys

NEED_DATA = (
    "dream history importing notes folders digest backtest retrieval context multihop cuad corpus checkouts"
)
SELF_CONTAINED = "remarks rooms hook stores server fleet soak"


def main(data, *chosen):
    failed = []
    for name in chosen or f"{NEED_DATA} {SELF_CONTAINED}".split():
        print(f"\n## {name}", flush=True)
        arguments = [data] if name in NEED_DATA.split() else []
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=False).returncode:
            failed.append(name)
    return f"failed: {', '.join(failed)}" if failed else None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
