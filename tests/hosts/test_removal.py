"""Taking Loci out again."""

import re

from . import ferry
from .model import Script
from .wires import Say


def test_removal_leaves_the_settings_as_they_were(host):
    before = host.settings()
    host.install()
    assert host.settings() != before
    host.uninstall()
    assert host.settings() == before


def test_removal_works_after_the_host_has_rewritten_its_settings(story):
    host = story.host
    host.uninstall()
    turn = Script(ferry.QUESTION, Say(ferry.REPLY))
    host.converse(turn)
    assert re.findall(r"\bLoci\b|loci[-_]+search", turn.opening) == []
