import os
import subprocess
import sys
from pathlib import Path

import pytest

from alertd import Item


@pytest.fixture
def list_items(open_app, tmp_path):
    open_app("[sources.wire]").ingest([Item(url="https://a.example/1", title="Café Золото")], "wire")
    command = [sys.executable, "-m", "alertd", "--config", tmp_path / "config.toml", "items"]
    return lambda **options: subprocess.run(command, stderr=subprocess.PIPE, **options)


def test_a_title_is_shown_as_far_as_the_terminals_charset_goes(list_items):
    done = list_items(stdout=subprocess.PIPE, env=os.environ | {"PYTHONIOENCODING": "latin-1"})
    assert "Café ??????" in done.stdout.decode("latin-1")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_output_to_a_full_disk_fails_without_a_traceback(list_items):
    with Path("/dev/full").open("w") as full:
        done = list_items(stdout=full)
    assert done.returncode and b"the disk is full" in done.stderr and b"Traceback" not in done.stderr
