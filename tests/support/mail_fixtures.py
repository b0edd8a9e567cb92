import pytest


@pytest.fixture
def watch(open_app, mailbox):
    """Opens alertd with the mailbox as its source `inbox`, and a topic on mergers."""

    def opened(folder="INBOX", more="", **changes):
        return open_app(
            f"[sources.inbox]\n{mailbox.toml(folder, **changes)}\n{more}\n"
            '[users.ana]\nemail = "ana@example.org"\n[users.ana.topics.deals]\nquery = "merger"\nmode = "exact"\n'
        )

    return opened
