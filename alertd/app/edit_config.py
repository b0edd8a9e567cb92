"""Edits the config files of an open workspace. An edit is checked before it is written, and takes effect at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from alertd.base.runtime import collector_paused
from alertd.config.edit import Edit, write_drafts
from alertd.config.loading import load_config
from alertd.store.names import known_queries
from alertd.workspace.kept_users import with_kept_users
from alertd.workspace.roster import Topic
from alertd.workspace.workspace import Workspace


@contextmanager
def editing(workspace: Workspace) -> Iterator[Edit]:
    """Yields an edit, and writes it when the block ends.

    Nothing is written if the block raises, or if the result would be a wrong config (a ConfigError).
    """
    with workspace.lock("config"):
        # A change on disk goes first, so that a `was` in it is applied before this edit can replace it.
        workspace.reload()
        if workspace.config_error:
            raise workspace.config_error.with_traceback(None)
        config = workspace.roster.config
        edit = Edit(config)
        yield edit
        if drafts := edit.drafts():
            with collector_paused():
                edited, _ = with_kept_users(workspace.db, load_config(config.path, config, drafts))
            edited.check_queries(trusted=known_queries(workspace.db))
            write_drafts(config, drafts)
            workspace.reload()


def set_classifier(workspace: Workspace, topic: Topic, classifier: str) -> None:
    with editing(workspace) as edit:
        edit.set(("users", topic.user.name, "topics", topic.name, "classifier"), classifier)
