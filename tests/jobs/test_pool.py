import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from alertd.base.errors import SourceError
from alertd.jobs import local
from alertd.jobs.functions import pack_bytes
from alertd.jobs.local import LocalRunner
from tests.support.feed_server import entry, rss
from tests.support.programs import wait_until

JOB = {"body": pack_bytes(rss(entry("Gold"))), "url": "", "content_type": ""}
ENDLESS = JOB | {"body": pack_bytes(rss(entry(extra=f"<author>{'a' * 500_000}</author>")))}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")


def pool_of(parent):
    children = "".join(path.read_text() for path in Path(f"/proc/{parent}/task").glob("*/children")).split()
    return {int(pid) for pid in children if b"alertd.jobs.child" in Path(f"/proc/{pid}/cmdline").read_bytes()}


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.fixture
def pool():
    """A runner, and the id of its one process."""
    before = pool_of(os.getpid())
    with closing(LocalRunner(1)) as runner:
        runner.run("parse", JOB)
        (pid,) = pool_of(os.getpid()) - before
        yield runner, pid


def test_a_process_that_dies_is_replaced(pool):
    runner, pid = pool
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: has_ended(pid) and len(list(Path(f"/proc/{pid}/task").iterdir())) == 1)
    assert len(runner.run("parse", JOB)["entries"]) == 1


def test_a_bug_in_a_job_is_an_error_that_names_its_place(pool):
    with pytest.raises(SourceError, match=r"internal error.*TypeError at .*\.py:\d+"):
        pool[0].run("parse", JOB | {"body": None})
    assert not has_ended(pool[1])


def test_a_job_that_runs_out_of_time_fails_alone(pool, monkeypatch):
    runner, _ = pool
    with monkeypatch.context() as patch, pytest.raises(SourceError, match="took too long"):
        for name in ("QUICK_SECONDS", "MAX_SECONDS"):
            patch.setattr(local, name, 0.1)
        runner.run("parse", ENDLESS)
    assert len(runner.run("parse", JOB)["entries"]) == 1


def test_slow_jobs_leave_a_place_for_quick_ones(pool, monkeypatch):
    runner, pid = pool
    monkeypatch.setattr(local, "QUICK_SECONDS", 0.5)
    with ThreadPoolExecutor() as threads, closing(runner):
        slow = [threads.submit(runner.run, "parse", ENDLESS) for _ in range(2)]
        wait_until(lambda: has_ended(pid))
        assert len(runner.run("parse", JOB)["entries"]) == 1
        assert not any(job.done() for job in slow)


def test_a_job_that_is_only_slow_is_finished(pool, monkeypatch):
    monkeypatch.setattr(local, "QUICK_SECONDS", 0.001)
    body = rss(*(entry(f"Gold {n}") for n in range(1000)))
    assert len(pool[0].run("parse", JOB | {"body": pack_bytes(body)})["entries"]) == 1000
    assert has_ended(pool[1])


def test_closing_ends_a_job_that_is_stuck(pool):
    runner, pid = pool
    os.kill(pid, signal.SIGSTOP)
    with ThreadPoolExecutor() as threads:
        job = threads.submit(runner.run, "parse", JOB)
        wait_until(job.running)
        runner.close()
    assert isinstance(job.exception(), SourceError)
    assert has_ended(pid)


def test_the_pool_dies_with_a_parent_that_is_killed():
    script = f"from alertd.jobs.local import *; r = LocalRunner(); r.run('parse', {JOB}); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (pid,) = pool_of(parent.pid)
        parent.kill()
    assert wait_until(lambda: has_ended(pid))


def test_a_poll_that_finds_nothing_changed_starts_no_pool_and_loads_no_heavy_library(server, follow, tmp_path):
    follow(
        same=server.serve("/a", rss(entry("Gold"))), tagged=server.serve("/b", rss(), headers={"ETag": "1"})
    ).poll_all()
    script = """if True:
        import sys, alertd
        sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print("a process"))
        with alertd.Alertd.open(sys.argv[1]) as app:
            print([result.error for result in app.poller.poll(list(app.roster.sources.values()))])
        print(sorted({"feedparser", "lark", "celery", "selectolax"} & sys.modules.keys()))"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "config.toml"], capture_output=True, text=True)
    assert done.stdout == "[None, None]\n[]\n", done.stderr
