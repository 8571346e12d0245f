import functools
import os
import shutil
import subprocess

import pytest

from . import ferry
from .drivers import HOSTS
from .sandbox import Sandbox, model_cache
from .story import Story


@pytest.fixture(scope="session")
def binary(tmp_path_factory):
    """A copy, on the same file system as the sandboxes that link to it."""
    return shutil.copy(os.environ["LOCI"], tmp_path_factory.mktemp("binary") / "loci")


@pytest.fixture(scope="session")
def seed(binary, tmp_path_factory):
    """A palace with the ferry's notes. Indexing them downloads the model, if need be."""
    folder = tmp_path_factory.mktemp("seed")
    env = {**os.environ, **model_cache(), "HOME": folder, "LOCI_PALACE": folder / "palace"}
    commands = [["add", note, "--wing", "ferry"] for note in ferry.NOTES]
    for command in [*commands, ["add", ferry.PINNED, "--wing", "ferry", "--pin"], ["index"]]:
        subprocess.run([binary, *command], env=env, check=True)
    return folder / "palace"


@pytest.fixture(scope="session")
def new_host(binary, seed, tmp_path_factory):
    """Makes a host in a sandbox of its own, where Loci is not set up yet."""
    sandboxes = []

    def new_host(name):
        sandbox = Sandbox(tmp_path_factory.mktemp(f"{name}-"), binary)
        sandboxes.append(sandbox)
        shutil.copytree(seed, sandbox.palace)
        for file, text in ferry.FILES.items():
            (sandbox.project / file).write_text(text)
        return HOSTS[name](sandbox)

    yield new_host
    # Not after each test, which would wait for a worker that has only to notice that it is idle.
    for sandbox in sandboxes:
        sandbox.close()


@pytest.fixture(scope="session", params=HOSTS)
def name(request):
    return request.param


@pytest.fixture
def host(new_host, name):
    return new_host(name)


@pytest.fixture(scope="session")
def story_of(new_host):
    return functools.cache(lambda name: Story(new_host(name)))


@pytest.fixture
def story(story_of, name):
    return story_of(name)
