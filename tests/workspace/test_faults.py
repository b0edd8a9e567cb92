"""A full disk and a stalled intake show wherever an operator looks."""

import os
import subprocess

import pytest

from alertd import Item
from alertd.base.errors import StorageError
from alertd.workspace.faults import find_faults

CONFIG = '[sources.wire]\n[users.ana]\nemail = "ana@example.org"\n[users.ana.topics.gold]\nquery = "gold"\n'


@pytest.mark.parametrize(("name", "words"), [("intake", "intake has not moved"), ("daemon", "not looked for due")])
def test_work_that_has_stopped_moving_shows_in_status_and_check(open_app, cli, clock, name, words):
    app = open_app(CONFIG)
    with app.lock(name):
        clock(60)
        assert "FAILED" not in cli("status").stdout + cli("check").stdout
        clock(600)
        assert words in cli("status").stdout and words in cli("check", status=1).stdout
        app.lock(name).touch()
        assert find_faults(app.directory).listed() == []
        clock(600)
    assert find_faults(app.directory).listed() == []


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "data").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("needs the right to mount a file system")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_really_full_disk_shows_until_items_are_stored_again(small_disk, open_app, cli):
    app, item = open_app(CONFIG), Item("https://a.example/1", "Gold", "word " * 100_000)
    disk = os.statvfs(small_disk)
    (small_disk / "filler").write_bytes(bytes(disk.f_bfree * disk.f_frsize))
    with pytest.raises(StorageError, match="disk"):
        app.ingest([item], "wire")
    assert "the disk is full" in cli("status").stdout and "the disk is full" in cli("check", status=1).stdout
    (small_disk / "filler").unlink()
    assert len(app.ingest([item], "wire")) == 1
    assert find_faults(small_disk).listed() == []
