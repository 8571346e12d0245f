"""Runs Loci under the real hosts on Linux, each in a sealed home, against a scripted model.

LOCI names the binary to test, and LOCI_HOSTS the `node_modules/.bin` in which the packages of
`package.json` are installed. `-k codex` picks one host. `--basetemp DIR` keeps the homes, each with
every request that the model received in `requests/`.
"""

import pytest

pytest.register_assert_rewrite(f"{__name__}.drivers", f"{__name__}.sandbox")
