"""What an agent is told about its memory.

Strong models do best when told only what memory is for. Weaker ones need the steps spelled out.
"""

from dreamwell.errors import BadInput

_PURPOSE = (
    "Memory is what earlier sessions learned, and yours to use and add to. Keep what a later session will "
    "need and could not see for itself: what worked, what failed, what people asked for. It will be trusted "
    "unchecked, so say what you verified. Where a note and what you observe disagree, the note is wrong."
)
_STEPS = """
1. Before you act, read the notes that bear on the task, and search memory when you meet an error.
2. Follow what is confirmed and what people asked for. Treat the rest as a guess, and test it first.
3. When something fails, do not repeat it. Guess at the cause, run one test, and see what happens.
4. Write a rule only after its test has passed, with the command and its result. Mark a guess as unconfirmed.
5. Correct a wrong note where it stands. Do not add a second note on the same subject.
6. Before you stop, write down the goal and the next step. Leave out secrets and passing state."""
_TEXTS = {"minimal": _PURPOSE, "explicit": _PURPOSE + _STEPS}


def guidance(name: str = "minimal") -> str:
    if name not in _TEXTS:
        raise BadInput(f"there is no guidance called {name}; choose {' or '.join(_TEXTS)}")
    return _TEXTS[name]
