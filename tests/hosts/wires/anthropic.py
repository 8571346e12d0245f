"""Anthropic's Messages API."""

import json

from . import Call, Request, text_of

PATH = "/v1/messages"


def read(body):
    told, results = [], []
    for message in body["messages"]:
        content = message["content"]
        for block in [{"text": content}] if isinstance(content, str) else content:
            if block.get("type") == "tool_result":
                results.append(text_of(block.get("content")))
            elif message["role"] == "user":
                told.append(block.get("text", ""))
    return Request(body, bool(body.get("tools")), told, results)


def answer(request, step, id):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
        ending = "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step.text}
        ending = "end_turn"
    usage = {"input_tokens": step.tokens, "output_tokens": 10}
    message = {
        "id": f"msg_{id}",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": [],
        "usage": usage,
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage},
        {"type": "message_stop"},
    ]
