"""Real servers that stand in front of and behind alertd: nginx and OpenSMTPD, on loopback."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.programs import is_listening, require, wait_until

MANUAL = Path(__file__).parents[2] / "docs" / "operating.md"


@contextmanager
def running(command, port, log):
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            wait_until(lambda: is_listening(port) or process.poll() is not None, f"port {port}")
            assert process.poll() is None, log.read_text()
            yield
        finally:
            process.terminate()


def with_own_mounts(mounts, *command):
    """Wrap a command so that it runs after these `mount` commands, which no other process sees."""
    unshare = [require("unshare"), "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if subprocess.run([*unshare, "sh", "-ec", mounts], capture_output=True, check=False).returncode:
        pytest.skip("this machine allows no mounts")
    return [*unshare, "sh", "-ec", f'{mounts}; exec "$@"', "sh", *map(str, command)]


def nginx(folder, authority, port, upstream, under_a_path):
    """Run the manual's server block, changing only its ports and the paths of its certificate."""
    block, locations = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    if under_a_path:
        block = re.sub(r"(?: *location .*\n)+", locations, block)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "site.pem")
    block = re.sub(r"/etc/ssl/\S+\.pem", str(folder / "site.pem"), block)
    block = block.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8750", f":{upstream}")
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid {folder}/nginx.pid; error_log {folder}/error.log; events {{}}
        http {{ access_log {folder}/access.log; {temporary} {block} }}"""
    )
    command = [require("nginx"), "-p", folder, "-e", folder / "error.log", "-c", folder / "nginx.conf"]
    return running(command, port, folder / "output.log")


def opensmtpd(folder, port, next_hop):
    """Run a relay that refuses nobody@example.org and passes the rest on to a port on loopback."""
    program = require("smtpd")
    if os.geteuid():
        pytest.skip("OpenSMTPD starts only as root")
    (folder / "smtpd.conf").write_text(
        f"""listen on 127.0.0.1 port {port} hostname relay.example.org
        action "onward" relay host smtp+notls://127.0.0.1:{next_hop}
        match from any for rcpt-to "nobody@example.org" reject
        match from any for any action "onward"
        """
    )
    # Its queue and control socket have fixed paths, so it gets empty folders of its own there.
    mounts = "mount -t tmpfs -o mode=755 none /var/spool; mount -t tmpfs -o mode=755 none /run"
    return running(with_own_mounts(mounts, program, "-d", "-f", folder / "smtpd.conf"), port, folder / "smtpd.log")
