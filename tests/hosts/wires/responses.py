"""OpenAI's Responses API."""

import json

from . import Call, Request, Say, text_of

PATH = "/v1/responses"


def read(body):
    items = body["input"]
    has_tools = any(holder.get("tools") for holder in [body, *items])
    told = [text_of(item["content"]) for item in items if is_told(item)]
    results = [text_of(item["output"]) for item in items if "output" in item]
    return Request(body, has_tools, told, results)


def is_told(item):
    return item.get("role") == "user" or item.get("type") == "agent_message"


def answer(request, step, id):
    match step:
        case Say(text):
            content = [{"type": "output_text", "text": text}]
            item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
        case Call(tool, str(script)):
            item = {"type": "custom_tool_call", "name": tool, "input": script}
        case Call(tool, arguments):
            item = {"type": "function_call", "name": tool, "arguments": json.dumps(arguments)}
    if isinstance(step, Call):
        item |= {"call_id": f"call_{id}", "namespace": step.namespace}
    usage = {"input_tokens": step.tokens, "output_tokens": 10, "total_tokens": step.tokens + 10}
    return [
        {"type": "response.created", "response": {"id": f"resp_{id}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}},
    ]
