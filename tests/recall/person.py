"""A person's memory, with facts as a dream writes them."""

from dreamwell import Memory
from dreamwell.app.context import context_for


def entry(number, words, *, status="confirmed", kind="Fact", **fields):
    lines = [f"{kind}: {words}"]
    lines += [f"{name.replace('_', ' ').capitalize()}: {value}" for name, value in fields.items()]
    return f"## R-{number:03} Entry {number}\n" + "".join(
        f"- {line}\n" for line in [*lines, f"Status: {status}"]
    )


def say(memory, session, day, *texts):
    """The user and the assistant speak in turns."""
    messages = [
        {"role": ("user", "assistant")[turn % 2], "content": text, "timestamp": f"{day}T10:00:00Z"}
        for turn, text in enumerate(texts)
    ]
    memory.add_session(messages, session)


def context(memory, question, **options):
    return context_for(memory._database, memory._store, question, **options)


def ines(**options):
    memory = Memory("ines", **options)
    say(memory, "spring", "2021-03-02", "I started at Acme today.", "Congratulations!")
    say(memory, "autumn", "2023-11-09", "I lost my job last month.", "I am sorry.", "Dentist tomorrow, ugh.")
    say(
        memory,
        "family",
        "2024-02-01",
        "My sister Rosa moved to Porto.",
        "Nice.",
        "My brother Luis keeps bees.",
    )
    profile = [
        entry(
            1,
            "Works at Acme",
            since="2021-03",
            until="2023-10",
            asked_as="employed, job",
            status="retired",
            evidence='spring:1 "I started at Acme"',
        ),
        entry(
            2,
            "Is out of work",
            since="2023-10",
            asked_as="employed, job, occupation",
            evidence='autumn:1 "I lost my job last month"',
        ),
        entry(3, "Is vegan"),
    ]
    memory.write("profile.md", "# Ines\n\n" + "\n".join(profile))
    health = [
        entry(
            4,
            "Has a dentist appointment",
            since="2023-11-10",
            until="2023-11-10",
            asked_as="teeth",
            evidence='autumn:3 "Dentist tomorrow"',
        ),
        entry(5, "Is vegan."),
        entry(6, "Has a knee operation", since="2090-05"),
    ]
    memory.write("topics/health.md", "\n".join(health))
    lines = [
        ("profile.md", "Works at Acme"),
        ("profile.md", "Is out of work"),
        ("profile.md", "Is vegan"),
        ("topics/health.md", "Has a dentist appointment"),
    ]
    memory.write("index.md", "".join(f"- [About Ines]({path}) — {words}\n" for path, words in lines))
    return memory
