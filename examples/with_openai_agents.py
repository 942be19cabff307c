"""An OpenAI Agents SDK assistant with a memory. Usage: with_openai_agents.py MODEL USER MESSAGE..."""

import sys
import uuid

from agents import Agent, Runner

from dreamwell import Memory


def chat(model: str, user: str, *questions: str) -> None:
    memory, session = Memory(f"user-{user}"), uuid.uuid4().hex
    history = []
    for question in questions:
        system = f"You are a personal assistant.\n\n{memory.context(question)}"
        agent = Agent(name="Assistant", model=model, instructions=system)
        result = Runner.run_sync(agent, [*history, {"role": "user", "content": question}])
        history = result.to_input_list()
        memory.add_session(history, session)
        print(result.final_output)
    memory.accept(memory.dream())


if __name__ == "__main__":
    chat(*sys.argv[1:])
