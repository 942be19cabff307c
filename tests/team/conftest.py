import pytest

from tests.team.people import FOLDER, RELEASE, Person, new_origin


@pytest.fixture
def origin(tmp_path):
    return new_origin(tmp_path)


@pytest.fixture
def ada(origin, tmp_path):
    return Person.cloning(origin, tmp_path / "ada")


@pytest.fixture
def bob(origin, tmp_path):
    return Person.cloning(origin, tmp_path / "bob")


@pytest.fixture
def shared(ada, bob):
    """Ada has set the team's notes up, and Bob has pulled them."""
    ada.run("init", FOLDER)
    ada.write("release.md", RELEASE)
    ada.write("ports.md", "- Fact: The API listens on port 8080\n  - Status: confirmed\n")
    ada.push()
    bob.pull()
