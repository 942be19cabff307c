"""A subagent's session id is put together and taken apart in one place."""

from dreamwell.sessions.ids import main_id, split_cited_id, split_id, subagent_id


def test_a_subagents_id_and_its_parts():
    id = subagent_id("3f8a", "b2")
    assert id == "3f8a/agent-b2"
    assert split_id(id) == split_cited_id(id) == split_cited_id("3f8a/b2") == ("3f8a", "b2")
    assert main_id(id) == "3f8a"


def test_a_slash_alone_makes_no_subagent():
    assert split_id("team/chat") == ("team/chat", "")
