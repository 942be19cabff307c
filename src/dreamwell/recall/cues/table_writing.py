"""Writing the table of cues. The hook does so too, when it finds that a note has been edited or added."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress

from dreamwell.recall.cues.lessons import Lesson, lessons_in
from dreamwell.recall.cues.needles import file_lessons
from dreamwell.recall.cues.table import FIRST_LESSON, HAYSTACKS
from dreamwell.recall.hook_read import FORMAT, HookFiles, save, walk

_MOST_FOLDERS = 200


def write_table(
    path: str, folder: str, patterns: Sequence[str], seen: Mapping[str, list[str]], lessons: list[Lesson]
) -> list[bytes]:
    """Write the table, and return its lines. Nothing is lost if it cannot be saved.

    `lessons` are those of the notes in `seen`, which gives each one's stamp and encoding. Notes in `folder`
    that are not as they were seen are read here.
    """
    files = HookFiles(folder, list(patterns))
    folders, present = walk(folder) if folder else ({}, {path: known[0] for path, known in seen.items()})
    folders = dict(list(folders.items())[:_MOST_FOLDERS])
    lessons = [lesson for lesson in lessons if present.get(lesson.path) == seen[lesson.path][0]]
    notes = {}
    for note, note_stamp in present.items():
        # A new note that is not in UTF-8 can be read here only if it is in UTF-16.
        known = seen.get(note, ["unseen", "utf-16"])
        notes[note] = [note_stamp, known[1]]
        if note_stamp != known[0]:
            found = lessons_in(note, files.text(note, known))
            lessons += [lesson._replace(text=files.clean(lesson.text)) for lesson in found]
    lessons.sort(key=lambda lesson: (lesson.path, lesson.line))

    needles = file_lessons(lessons)
    head = {"format": FORMAT, "folder": folder, "redact": patterns, "folders": folders, "notes": len(notes)}
    rows = [head, notes, *(needles[haystack] for haystack in HAYSTACKS)]
    text = "\n".join(map(json.dumps, [*rows, *([notes[lesson.path][0], lesson] for lesson in lessons)]))
    with suppress(OSError):
        save(path, text)
    return text.encode().split(b"\n")


def update_table(path: str, lines: list[bytes]) -> list[bytes]:
    """Bring a table up to date with its folder, and return its new lines."""
    head = json.loads(lines[0])
    lessons = [Lesson(*json.loads(line)[1]) for line in lines[FIRST_LESSON:]]
    return write_table(path, head["folder"], head["redact"], json.loads(lines[1]), lessons)
