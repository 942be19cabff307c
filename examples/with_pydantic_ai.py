"""A pydantic-ai assistant that remembers its user. Usage: with_pydantic_ai.py MODEL USER MESSAGE..."""

import sys
import uuid

from pydantic_ai import Agent

from dreamwell import Memory


def chat(model: str, user: str, *questions: str) -> None:
    memory, session = Memory(f"user-{user}"), uuid.uuid4().hex
    agent = Agent(f"openai:{model}", instructions="You are a personal assistant.")
    history = []
    for question in questions:
        result = agent.run_sync(question, message_history=history, instructions=memory.context(question))
        history = result.all_messages()
        memory.add_session(history, session)
        print(result.output)
    memory.accept(memory.dream())


if __name__ == "__main__":
    chat(*sys.argv[1:])
