"""A subagent's session id: its parent's id, `/agent-`, and its own name."""

SUBAGENT_MARK = "/agent-"


def subagent_id(parent: str, agent: str) -> str:
    """Return the session id of the subagent `agent` of the session `parent`."""
    return f"{parent}{SUBAGENT_MARK}{agent}"


def split_id(session_id: str) -> tuple[str, str]:
    """Return the main session's id and the subagent's name, which is empty for a main session."""
    main, _, agent = session_id.partition(SUBAGENT_MARK)
    return main, agent


def main_id(session_id: str) -> str:
    """Return the id of the session that started this subagent, or the id itself if it is no subagent's."""
    return split_id(session_id)[0]


def split_cited_id(cited: str) -> tuple[str, str]:
    """Like `split_id`, for an id as a citation or a person gives it: `3f8a21c0/a1b2` or the whole."""
    main, _, agent = cited.partition("/")
    return main, agent.removeprefix("agent-")
