"""One long conversation and its resumption, which many tests share since a host is slow to start."""

from . import ferry
from .model import Script
from .wires import Say

NEWS = "The night ferry now leaves from Kvitsøy."
THANKS = "I will keep that in mind."
PINNED_SINCE = "The cafeteria takes no cash."


class Story:
    def __init__(self, host):
        self.host = host
        host.wire()
        self.begin()
        self.resume()

    def begin(self):
        host, sandbox = self.host, self.host.sandbox
        [paper] = holding(sandbox.drawers(), ferry.PAPER)
        self.by_words = host.loci("search", query="staging database", voice="note", limit=1)
        self.by_meaning = host.loci("search", query=ferry.FAR_QUERY, limit=1)
        self.forget = host.loci("forget", id=paper["id"])
        self.subagent = Script(ferry.TASK, host.shell("cat boats.txt"), host.report(ferry.REPORT))
        self.first = Script(
            ferry.QUESTION,
            host.shell("cat berths.txt"),
            host.shell("cat sailings.txt"),
            *self.by_words,
            *self.by_meaning,
            *self.forget,
            *host.delegate(ferry.TASK),
            Say(ferry.REPLY),
        )
        host.converse(self.first, self.subagent)
        self.filed = sandbox.settled_drawers()

    def resume(self):
        host, sandbox = self.host, self.host.sandbox
        sandbox.loci("add", PINNED_SINCE, "--wing", "ferry", "--pin")
        self.resumed = Script(NEWS, Say(THANKS))
        host.converse(self.resumed, resume=True)
        self.filed_at_last = sandbox.settled_drawers()
        self.capture = sandbox.loci("status")["capture"]
        self.checks = sandbox.loci("doctor")["checks"]


def holding(drawers, words, voice=None):
    return [it for it in drawers if words in it["text"] and voice in (None, it["voice"])]


def texts(drawers, voice):
    """Oldest first."""
    return [drawer["text"] for drawer in reversed(drawers) if drawer["voice"] == voice]
