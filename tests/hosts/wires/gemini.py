"""Google's Gemini API."""

from . import Call, Request, text_of

PATH = "/v1beta/models/"


def read(body):
    turns = [turn for turn in body["contents"] if turn["role"] == "user"]
    parts = [part for turn in turns for part in turn["parts"]]
    has_tools = any(tool.get("functionDeclarations") for tool in body.get("tools", []))
    told = [part["text"] for part in parts if "text" in part]
    results = [text_of(it["response"]) for part in parts if (it := part.get("functionResponse"))]
    return Request(body, has_tools, told, results)


def answer(request, step, id):
    if isinstance(step, Call):
        part = {"functionCall": {"id": id, "name": step.tool, "args": step.input}}
    else:
        part = {"text": step.text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {
        "promptTokenCount": step.tokens,
        "candidatesTokenCount": 10,
        "totalTokenCount": step.tokens + 10,
    }
    return [{"responseId": id, "candidates": [candidate], "usageMetadata": usage}]
