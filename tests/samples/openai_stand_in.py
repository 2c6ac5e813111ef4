"""Stands in for the `openai` package: a model that has the user's text balanced, and repeats the result."""

import json
from types import SimpleNamespace


def create(model: str, messages: list[dict], tools: list[dict]) -> SimpleNamespace:
    assert "balance_brackets" in [tool["function"]["name"] for tool in tools]
    last = messages[-1]
    if last["role"] == "tool":
        assert last["tool_call_id"] == messages[-2]["tool_calls"][0]["id"]
        message = {"role": "assistant", "content": last["content"]}
    else:
        function = {"name": "balance_brackets", "arguments": json.dumps({"text": last["content"]})}
        message = {"role": "assistant", "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}
    return SimpleNamespace(choices=[SimpleNamespace(message=SimpleNamespace(to_dict=lambda: message))])


class OpenAI:
    chat = SimpleNamespace(completions=SimpleNamespace(create=create))
