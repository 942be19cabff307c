from benchmarks.rooms import trial


def test_a_dream_brings_either_way_of_writing_to_the_ceiling():
    rows = {(group.removeprefix("after a dream: "), way): row for group, way, row in trial(0)}
    assert rows["no dream", "a note an observation"]["conflicts"] > 10
    for way in ("a note an observation", "a note a room"):
        direct, indirect = (
            rows["the failed attempt names the state", way],
            rows["the door “will not open”", way],
        )
        assert rows["no dream", way]["right"] < direct["right"] == direct["ceiling"]
        # An older note on that room must not be rewritten to the state that has failed since.
        assert (indirect["right"], indirect["withdrawn"]) == (indirect["ceiling"], True)
        assert rows["no outside evidence", way]["fixes"] == 0
