from dreamwell import Memory


def test_a_named_speaker_is_found_by_name():
    memory = Memory("chat")
    for name in ("Ada", "Bo"):
        memory.add_session([{"role": "user", "name": name, "content": "I bought a kayak."}], name.lower())
    assert [memory.search(f"what did {name} buy, a kayak?")[0].source for name in ("Ada", "Bo")] == [
        "ada",
        "bo",
    ]


def test_a_name_is_not_doubled_and_a_role_is_none():
    memory = Memory("chat")
    memory.add_session([{"role": "user", "name": "Ada", "content": "Ada: one kayak"}])
    memory.add_session([{"role": "user", "name": "user", "content": "two kayaks"}])
    assert sorted(hit.text for hit in memory.search("kayak")) == ["Ada: one kayak", "two kayaks"]


def test_rules_read_a_named_message_as_any_other():
    memory = Memory("chat")
    memory.write("user.md", "- The user lives in Paris.\n")
    memory.add_session([{"role": "user", "name": "Ada", "content": "I live in Berlin now."}])
    assert ["Berlin" in change.after for change in memory.dream().changes] == [True]
