import mailbox
import subprocess
import sys
from pathlib import Path

import pytest

from alertd.store import outbox

# Sends, and dies without warning on entering one step.
DYING = """
import importlib, os, sys
from alertd import Alertd
module, step = sys.argv[2:]
setattr(importlib.import_module(module), step, lambda *_: os.kill(os.getpid(), 9))
Alertd.open(sys.argv[1]).sender.send_now()
"""


def test_without_smtp_a_digest_goes_to_a_private_maildir_and_the_log_says_where(office, caplog):
    app = office.start(smtp="")
    office.arrive("Gold rises")
    with caplog.at_level("INFO", "alertd"):
        [sent] = app.sender.send_due().delivered
    [message] = mailbox.Maildir(app.directory / "mail", create=False)
    assert message["Subject"] == "gold: Gold rises"
    assert sent.where in caplog.text and sent.link in caplog.text and "/d/" in sent.link
    assert [Path(path).stat().st_mode & 0o777 for path in (app.directory / "mail", sent.where)] == [0o700, 0o600]


def test_a_file_that_is_cut_before_smtp_sends_no_digest_to_the_maildir_until_a_restart(office, caplog):
    office.start()
    office.edit(smtp="")
    office.arrive("Gold rises")
    assert len(office.tick()) == 1
    assert "[smtp] has left the config" in caplog.text
    app = office.start()
    office.arrive("Crude oil falls")
    assert office.tick() == []
    assert len(mailbox.Maildir(app.directory / "mail", create=False)) == 1


@pytest.mark.parametrize("step", ["add", "set_staged", "delivered"])
def test_a_kill_at_any_step_leaves_exactly_one_mail_even_if_it_was_read_and_deleted(office, tmp_path, step):
    app = office.start(smtp="")
    office.arrive("Gold rises")
    killed = subprocess.run([sys.executable, "-c", DYING, tmp_path / "config.toml", "alertd.store.outbox", step])
    assert killed.returncode == -9
    read = [path.unlink() for path in app.directory.glob("mail/new/*")]
    app.sender.send_due()
    assert len(read) + len(list(app.directory.glob("mail/new/*"))) == 1
    assert not outbox.every(app.db) and not list(app.directory.glob("mail/tmp/*"))


def test_a_maildir_that_cannot_be_written_loses_nothing(office):
    app = office.start(smtp="")
    (app.directory / "mail").write_text("in the way")
    office.arrive("Gold rises")
    [failure] = app.sender.send_now().failures
    assert "cannot write to the Maildir" in failure.error
    (app.directory / "mail").unlink()
    assert len(app.sender.send_now().delivered) == len(mailbox.Maildir(app.directory / "mail")) == 1
