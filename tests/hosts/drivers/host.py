"""What the tests need of a host."""

import json
import os
import re
from abc import ABC, abstractmethod
from pathlib import Path

from ..wires import Say


class Host(ABC):
    # As `loci setup --host` spells it, and as npm does.
    name: str
    program: str
    # The file in the home that holds Loci's hooks.
    hooks: str
    # Words with which the host, and only the host, asks for a summary.
    summary_request: str
    # A request that cost this many tokens makes it compact before the next.
    full_context: int
    # Those of Loci's events that may give the wake-up, and the one that saves a subagent.
    waking_events = ("session-start",)
    subagent_event = "subagent-stop"
    # Whether a subagent's task can be read in its transcript.
    shows_task = True
    # Whether it can compact a conversation that has had only one prompt.
    compacts_first_turn = True
    is_a_plugin = False

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.path = Path(os.environ["LOCI_HOSTS"]).absolute() / self.program
        self.env = {}
        self.configure()

    @abstractmethod
    def configure(self):
        """Fills `env`, and writes the settings of a user who allows the shell and has no Loci."""

    @abstractmethod
    def prompt(self, text, resume):
        """Runs one headless turn, and returns what the host printed."""

    @abstractmethod
    def shell(self, line):
        """The call that runs a command."""

    @abstractmethod
    def loci(self, tool, **arguments):
        """The calls that use one of Loci's tools. The last one gives its result."""

    @abstractmethod
    def delegate(self, task):
        """The calls that start a subagent and wait for it."""

    def report(self, text):
        """The step with which a subagent ends."""
        return Say(text)

    def install(self):
        self.sandbox.loci("setup", "--yes", "--host", self.name)

    def uninstall(self):
        self.sandbox.loci("setup", "--yes", "--host", self.name, "--remove")

    def trust(self):
        """Does what the host wants the user to do before it runs a hook."""

    def unwire(self, events):
        """Takes out the hooks that run `loci hook EVENT`."""
        path = self.sandbox.home / self.hooks
        settings = json.loads(path.read_text())
        # The words may be a shell's line or a list of arguments.
        runs_one = re.compile(rf"\bhook\W+({'|'.join(events)})\b").search
        for entries in settings["hooks"].values():
            entries[:] = [entry for entry in entries if not runs_one(json.dumps(entry))]
        path.write_text(json.dumps(settings))

    def settings(self):
        """Every file in the home but Loci's own, so that a new one shows too."""
        files = [path for path in self.sandbox.home.rglob("*") if path.is_file()]
        return {path: path.read_bytes() for path in files if not self.sandbox.is_locis(path)}

    def wire(self, without=()):
        self.install()
        if without:
            self.unwire(without)
        self.trust()

    def converse(self, script, *asides, resume=False):
        """Runs a turn to its last reply. The exit status alone does not show a blocked prompt."""
        reply = script.steps[-1].text
        self.sandbox.model.follow(script, *asides)
        assert reply in self.prompt(script.prompt, resume), "the turn was not completed"

    def run(self, *args, input=""):
        return self.sandbox.run(self.path, *args, env=self.env, input=input)
