"""A made-up person's memory, for timing: facts as a dream writes them, and the chats behind them."""

import random
from datetime import UTC, datetime, timedelta
from itertools import accumulate, product

IN_PROFILE, IN_A_NOTE, IN_A_SESSION = 8, 25, 10
WORDS = ["".join(parts) for parts in product("bdfgklmnprtvz", "aiou", "bdklmnrv", "aiou", "kmp")]
_FREQUENCIES = list(accumulate(1 / rank for rank in range(10, len(WORDS) + 10)))


def words(chance, count):
    return " ".join(chance.choices(WORDS, cum_weights=_FREQUENCIES, k=count))


def fill(memory, count):
    """Gives the memory `count` facts, and returns their words."""
    chance = random.Random(count)
    facts, notes, sessions, index = [], {}, {}, []
    for number in range(count):
        fact, session = f"The user {words(chance, 7)}", f"chat-{number // IN_A_SESSION}"
        when = datetime(2023, 1, 1, tzinfo=UTC) + timedelta(days=number // IN_A_SESSION)
        quote = fact.replace("The user", "I")
        said = sessions.setdefault(session, [])
        said.append(
            {"role": "user", "content": f"{quote}. {words(chance, 8)}", "timestamp": when.isoformat()}
        )
        path = "profile.md" if number < IN_PROFILE else f"topics/{number // IN_A_NOTE}.md"
        title = " ".join(fact.split()[2:5])
        notes.setdefault(path, []).append(
            f"## R-{number:03} {title}\n- Fact: {fact}\n- Since: {when:%Y-%m}\n"
            f"- Asked as: {words(chance, 5)}\n"
            f'- Evidence: {session}:{len(said)} "{quote}"\n- Status: confirmed\n'
        )
        said.append({"role": "assistant", "content": words(chance, 30), "timestamp": when.isoformat()})
        index.append(f"- [{title}]({path}) — {fact}\n")
        facts.append(fact)
    for session, messages in sessions.items():
        memory.add_session(messages, session)
    for path, entries in notes.items():
        memory.write(path, "\n".join(entries))
    memory.write("index.md", "".join(index[:200]))
    return facts


def questions_about(facts, count):
    """Each has three words of one fact."""
    chance = random.Random(0)
    return [
        f"What did I {' '.join(chance.sample(chance.choice(facts).split()[2:], 3))}?" for _ in range(count)
    ]
