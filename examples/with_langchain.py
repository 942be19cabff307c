"""A LangChain agent, on LangGraph, that remembers its user. Usage: with_langchain.py MODEL USER MESSAGE..."""

import sys
import uuid

from langchain.agents import create_agent

from dreamwell import Memory


def chat(model: str, user: str, *questions: str) -> None:
    memory, session = Memory(f"user-{user}"), uuid.uuid4().hex
    history = []
    for question in questions:
        system = f"You are a personal assistant.\n\n{memory.context(question)}"
        agent = create_agent(f"openai:{model}", system_prompt=system)
        history = agent.invoke({"messages": [*history, ("user", question)]})["messages"]
        memory.add_session(history, session)
        print(history[-1].text)
    memory.accept(memory.dream())


if __name__ == "__main__":
    chat(*sys.argv[1:])
