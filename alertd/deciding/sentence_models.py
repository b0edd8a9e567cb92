"""Chooses each language's sentence model, fetches it, and knows whether it can be used."""

import logging
import threading
import time
from contextlib import suppress

from alertd.base.errors import AlertdError, StorageError
from alertd.store import learning_failures
from alertd.workspace.workspace import Workspace

log = logging.getLogger(__name__)

DEFAULT_MODELS = {"en": "Xenova/all-MiniLM-L6-v2"}  # by language
RETRY_SECONDS = 3600
PATIENCE_SECONDS = 5  # A download that takes longer goes on in the background.
GRACE_SECONDS = 86400


class SentenceModels:
    """Keeps track of the sentence models.

    Any thread may call it. A model's name is the empty string where words alone serve.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._present: set[str] = set()
        self._failed_at: dict[str, float] = {}
        self._downloads: dict[str, threading.Thread] = {}
        self._starting = threading.Lock()

    def configured(self, language: str) -> str:
        name = self._workspace.roster.settings.learning.embeddings
        return DEFAULT_MODELS.get(language, "") if name is None else "" if name == "none" else name

    def usable(self, language: str) -> str:
        """Returns the language's model, unless it has yet to be fetched or has lately failed."""
        model = self.configured(language)
        resting = model in self._failed_at and time.monotonic() < self._failed_at[model] + RETRY_SECONDS
        return model if model and not resting and self._is_present(model) else ""

    def suits(self, model: str, language: str) -> bool:
        """Says whether a topic that was fitted with this model can do without a new fit.

        A failure is ridden out for a day, so that it does not refit every topic as it begins and again as it ends.
        """
        if model == self.usable(language):
            return True
        if model != self.configured(language):
            return False
        failure = learning_failures.of_sentence_model(self._workspace.db, model)
        return not failure or time.time() < failure.failing_since + GRACE_SECONDS

    def failure(self, model: str) -> str | None:
        """Returns why the model was not in use when some process last needed it."""
        failure = learning_failures.of_sentence_model(self._workspace.db, model)
        return failure.error if failure else None

    @property
    def on_workers(self) -> bool:
        """Tells whether workers run the model.

        Only a model that the config names runs on a cluster, so no text goes through the broker unasked.
        """
        settings = self._workspace.roster.settings
        return settings.cluster is not None and settings.learning.embeddings is not None

    def location(self, model: str) -> str:
        """Returns the full path of a folder, and a name on Hugging Face as it is."""
        folder = self._workspace.roster.config.path.parent / model
        return str(folder) if folder.is_dir() else model

    def fetch(self, language: str) -> None:
        """Starts the download of a missing model, at most once an hour, and waits a moment for it."""
        model, db = self.configured(language), self._workspace.db
        if not model or self._is_present(model):
            return
        with self._starting:
            failure = learning_failures.of_sentence_model(db, model)
            running = model in self._downloads and self._downloads[model].is_alive()
            if running or (failure and 0 <= time.time() - failure.tried_at < RETRY_SECONDS):
                return
            learning_failures.set_of_sentence_model(db, model, f"the download of {model} has not finished", time.time())
            download = self._downloads[model] = threading.Thread(target=self._download, args=[model], daemon=True)
            download.start()
        download.join(PATIENCE_SECONDS)

    def report(self, model: str, error: AlertdError | None) -> None:
        """Records how a use of the model went. After a failure it is left alone for an hour."""
        if error:
            log.warning("learning.embeddings: %s. Going on with words alone.", error)
            self._failed_at[model] = time.monotonic()
        learning_failures.set_of_sentence_model(self._workspace.db, model, str(error) if error else None, time.time())

    def _download(self, model: str) -> None:
        from alertd.jobs import embedding

        failure = None
        try:
            log.info("downloading the sentence model %s", model)
            embedding.download(model)
            self._present.add(model)
        except AlertdError as error:
            failure = error
        if not self._workspace.stopping.is_set():
            with suppress(StorageError):  # The intake reports a full disk.
                self.report(model, failure)

    def _is_present(self, model: str) -> bool:
        if self.on_workers or model in self._present:
            return True
        from alertd.jobs import embedding

        # The download says what is wrong with a name that cannot be looked up.
        with suppress(AlertdError):
            if embedding.local_folder(self.location(model)):
                self._present.add(model)
        return model in self._present
