import asyncio

from dreamwell import AsyncMemory, Memory
from tests.wiki.stores import Mapper


def test_a_memory_builds_its_wiki_and_takes_it_along(tmp_path):
    memory, out = Memory("ada"), tmp_path / "wiki"
    memory.add_session([{"role": "user", "content": "Diet: Ada eats no walnuts."}], id="chat-1")
    memory.add_session([{"role": "user", "content": "Diet: Ada likes plums."}], id="chat-12")
    assert memory.wiki(str(out), model=Mapper()).status == "completed"
    assert "walnuts. (chat-1:1, " in (out / "topics/diet.md").read_text()
    assert str(out / "index.md") in memory.brief()
    memory.forget(session="chat-1")
    page = (out / "topics/diet.md").read_text()
    assert ("walnuts" in page, "plums" in page) == (False, True)
    memory.delete_store()
    assert not list(out.iterdir())


def test_an_async_memory_takes_an_async_model(tmp_path):
    async def model(prompt, schema):
        return Mapper()(prompt, schema)

    Memory("ada").add_session([{"role": "user", "content": "Diet: Ada eats no walnuts."}])
    asyncio.run(AsyncMemory("ada").wiki(tmp_path / "wiki", model=model))
    assert "walnuts" in (tmp_path / "wiki/topics/diet.md").read_text()
