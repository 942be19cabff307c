"""A store's profile: the note with the few standing facts about a person. The hook shares this module."""

PROFILE = "profile.md"


def is_profile(path: str) -> bool:
    return path.lower() == PROFILE
