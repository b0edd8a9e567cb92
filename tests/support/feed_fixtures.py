import time

import pytest

from tests.support.feed_reader import Reader
from tests.support.feed_server import FeedServer


@pytest.fixture(autouse=True)
def no_proxy_for_loopback(monkeypatch):
    """Keeps the tests' own servers away from a proxy that the developer's shell names."""
    monkeypatch.setenv("no_proxy", "localhost,127.0.0.0/8,::1")


@pytest.fixture
def server():
    with FeedServer() as running:
        yield running


@pytest.fixture
def other_server():
    with FeedServer() as running:
        yield running


@pytest.fixture
def follow(open_app):
    """Opens alertd on sources given as name=url, or name=dict of settings, with one topic."""
    return lambda query="gold", top="", **sources: Reader.open(open_app, query, top, sources)


@pytest.fixture
def clock(monkeypatch):
    """`clock(seconds)` moves the wall clock of this process."""
    real, shifts = time.time, []
    monkeypatch.setattr(time, "time", lambda: real() + sum(shifts))
    return shifts.append
