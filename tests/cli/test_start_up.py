import subprocess
import sys

import pytest

HEAVY = {"sklearn", "numpy", "feedparser", "flask", "jinja2", "lark", "rich", "apscheduler", "imapclient", "celery"}


@pytest.mark.parametrize("command", [["--help"], ["status"], ["vote", "you/gold", "{item}", "yes"]])
def test_quick_commands_load_no_heavy_library(cli, tmp_path, command):
    cli("init")
    cli("poll")
    item = cli("alerts", "you/gold").stdout.splitlines()[1].split()[1]
    arguments = ["--config", tmp_path / "config.toml", *(word.format(item=item) for word in command)]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "alertd", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert loaded & HEAVY == set()
