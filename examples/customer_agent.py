"""A support agent with one memory for each customer. Usage: customer_agent.py MODEL CUSTOMER MESSAGE"""

import sys
import uuid

from openai import OpenAI

from dreamwell import Memory, Tools


def answer(model: str, customer: str, message: str) -> str:
    memory = Memory(f"customer-{customer}", untrusted=True)
    client, tools, session = OpenAI(), Tools(memory), uuid.uuid4().hex
    system = f"You are a shop's support agent. Remember what will matter next time.\n\n{memory.brief()}"
    messages = [{"role": "system", "content": system}, {"role": "user", "content": message}]
    for _ in range(20):
        reply = client.chat.completions.create(model=model, messages=messages, tools=tools.openai())
        messages.append(said := reply.choices[0].message)
        memory.add_session(messages, session)  # Before the tools run, so that they can check quotes.
        if not said.tool_calls:
            return said.content
        for call in said.tool_calls:
            result = tools.call(call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    raise RuntimeError("the model kept calling tools")


if __name__ == "__main__":
    print(answer(*sys.argv[1:]))
