"""A stand-in for a model, which follows a script and keeps what it was sent."""

import itertools
import json
import threading
import uuid
from collections import deque
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .wires import Say, anthropic, chat, gemini, responses, text_of

WIRES = [anthropic, chat, gemini, responses]


class Script:
    """What one agent does in one turn: a step for each request.

    A step is a `Say` or a `Call`. A function among them is run while the host waits for the next.
    """

    def __init__(self, prompt, *steps):
        self.prompt = prompt
        self.steps = deque(steps)
        self.requests = []
        self.taken = []

    def advance(self, request):
        self.requests.append(request)
        while self.steps and callable(self.steps[0]):
            self.steps.popleft()()
        self.taken.append(self.steps.popleft() if self.steps else Say("There is no more to say."))
        return self.taken[-1]

    @property
    def opening(self):
        """All that the model was sent at the start of the turn."""
        return text_of(self.requests[0].body)

    @property
    def is_done(self):
        return not self.steps

    def result_of(self, call):
        return self.requests[self.taken.index(call) + 1].results[-1]


class Model(ThreadingHTTPServer):
    """Speaks every wire on one port. It is the hosts' proxy too, and refuses to be one."""

    def __init__(self, log):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.log = log
        self.count = itertools.count()
        self.main = None
        self.asides = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def follow(self, main, *asides):
        """An aside answers the requests in which its prompt is told, and `main` the others."""
        self.main, self.asides = main, asides

    def step_for(self, request):
        for script in self.asides:
            if any(script.prompt in text for text in request.told):
                return script.advance(request)
        # Without tools, the host wants a title or the like.
        return self.main.advance(request) if request.has_tools else Say("Ferry")

    def keep(self, body):
        self.log.mkdir(exist_ok=True)
        (self.log / f"{next(self.count):03}.json").write_bytes(body)

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        wire = next((wire for wire in WIRES if wire.PATH in self.path), None)
        # A host that cannot have its tokens counted makes an estimate.
        if wire is None or "count" in self.path:
            return self.send_error(HTTPStatus.NOT_FOUND)
        self.server.keep(body)
        request = wire.read(json.loads(body))
        events = wire.answer(request, self.server.step_for(request), uuid.uuid4().hex)
        if ":generateContent" in self.path:
            self.send("application/json", json.dumps(events[0]))
        else:
            self.send("text/event-stream", "".join(map(frame, events)))

    def send(self, kind, text):
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format, *args):
        print("model:", format % args)


def frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
