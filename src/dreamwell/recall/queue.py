"""Transcripts that wait for the archive: one small file each, so that adding takes no lock."""
# ruff: noqa: PTH108, PTH118, PTH208

import json
import os

from dreamwell.recall.hook_read import FORMAT, digest, load, save, stamp


def enqueue(home: str, transcript: str) -> None:
    name = digest(transcript) + digest(transcript[::-1])
    save(os.path.join(home, "queue", name), json.dumps({"format": FORMAT, "transcript": transcript}))


def waiting(home: str) -> dict[str, tuple[str, str]]:
    """For each file of the queue, its stamp and its transcript (empty if the file is damaged)."""
    folder = os.path.join(home, "queue")
    try:
        files = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if "." not in name]
    except OSError:
        return {}
    return {file: (stamp(file), str(load(file).get("transcript", ""))) for file in files}


def remove(taken: dict[str, tuple[str, str]]) -> None:
    """A transcript that was queued again in the meantime stays."""
    for file, (seen, _) in taken.items():
        if stamp(file) == seen:
            try:
                os.unlink(file)
            except FileNotFoundError:
                continue
