"""How claims are shown to a model, and found again from the names that it gives back."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import PurePath

from dreamwell.dream.proposal import Target
from dreamwell.dream.record import Record
from dreamwell.text import clip

_LENGTH = 600


def claim_id(target: Target) -> str:
    # An instruction file's whole path would be paid for on every line.
    name = "/".join(PurePath(target.path).parts[-2:]) if target.is_in_instruction_file else target.path
    return f"{name}:{target.claim.start}"


def claims_by_id(record: Record) -> dict[str, Target]:
    return {claim_id(target): target for target in reversed(record.claims)}


def period_marks(since: str, until: str) -> list[str]:
    return [f"{name} {date}" for name, date in (("since", since), ("until", until)) if date]


def show_claims(targets: Iterable[Target], *, with_headings: bool = True) -> str:
    lines = []
    for heading, own in groupby(targets, key=lambda target: target.claim.heading):
        lines += [f"# {heading}"] if heading and with_headings else []
        for target in own:
            claim = target.claim
            marks = [claim.status, claim.condition and f"only if {claim.condition}"]
            marks += period_marks(claim.since, claim.until)
            lines.append(
                f"[{claim_id(target)}] {clip(claim.text, _LENGTH)}"
                + "".join(f" ({mark})" for mark in marks if mark)
            )
    return "\n".join(lines) or "(none)"
