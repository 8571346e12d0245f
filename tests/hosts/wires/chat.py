"""OpenAI's Chat Completions API, which most other providers offer too."""

import json

from . import Call, Request, text_of

PATH = "/v1/chat/completions"


def read(body):
    def said_by(role):
        return [text_of(it["content"]) for it in body["messages"] if it["role"] == role]

    return Request(body, bool(body.get("tools")), said_by("user"), said_by("tool"))


def answer(request, step, id):
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.input)}
        call = {"index": 0, "id": f"call_{id}", "type": "function", "function": function}
        delta, ending = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    else:
        delta, ending = {"role": "assistant", "content": step.text}, "stop"
    chunk = {"id": id, "object": "chat.completion.chunk", "model": request.body["model"]}
    usage = {
        "prompt_tokens": step.tokens,
        "completion_tokens": 10,
        "total_tokens": step.tokens + 10,
    }
    return [
        {**chunk, "choices": [{"index": 0, "delta": delta}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": ending}], "usage": usage},
    ]
