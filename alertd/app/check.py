"""Tries what the config names, for `check`. Nothing is stored or sent."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from alertd.app.alertd import Alertd
from alertd.base.addresses import redact
from alertd.base.errors import AlertdError, ConfigError, SourceError
from alertd.base.tls import verifying_context
from alertd.config.files import Key, dotted
from alertd.config.loading import Config
from alertd.config.model import Remote
from alertd.config.paths import resolve
from alertd.config.secret import Secret
from alertd.config.values import did_you_mean
from alertd.deciding.sentence_models import SentenceModels
from alertd.polling.kinds.mailbox import probe_folders
from alertd.polling.pacing import TooSoonError
from alertd.polling.search_plan import SearchPlan
from alertd.store import names
from alertd.store.database import FORMAT, Database
from alertd.workspace.config_changes import kept_private_notice
from alertd.workspace.faults import find_faults
from alertd.workspace.kept_users import with_kept_users
from alertd.workspace.roster import Roster, Source, search_source
from alertd.workspace.workspace import DATABASE_FILE

PROBES_AT_ONCE = 8
HEALTH_SECONDS = 15


@dataclass(frozen=True, slots=True)
class Finding:
    subject: str
    ok: bool | None  # None: it could not be tried
    detail: str


def check_secrets(config: Config) -> None:
    """Raises ConfigError unless each secret and ca_file can be read."""
    trust = cache(verifying_context)  # many sources may share one
    for key, value in _values(config.settings, ()):
        try:
            if isinstance(value, Secret):
                value.reveal()
            elif isinstance(value, Path) and key[-1] == "ca_file":
                trust(value)
        except ConfigError as error:
            raise config.error(key, error) from None


def _values(value: Any, key: Key) -> Iterator[tuple[Key, object]]:
    if isinstance(value, BaseModel | dict | tuple):
        for name, child in enumerate(value) if isinstance(value, tuple) else dict(value).items():
            yield from _values(child, (*key, name))
    else:
        yield key, value


def warnings(config: Config) -> Iterator[str]:
    """Lists what is allowed, but probably not meant."""
    settings = config.settings
    has_source = settings.sources or any(topic.search for *_, topic in config.topics())
    for noun, present in (("source", has_source), ("user", settings.users), ("topic", any(config.topics()))):
        if not present:
            yield f"there is no {noun} yet, so nothing can alert"
    has_channels = any(user.channels for user in settings.users.values())
    extras = (
        ("fulltext", "trafilatura", "full_text", any(source.full_text for source in settings.sources.values())),
        ("channels", "apprise", "channels", has_channels or any(topic.channels for *_, topic in config.topics())),
        ("cluster", "celery", "cluster.broker", settings.cluster),
    )
    for extra, module, key, used in extras:
        if used and not find_spec(module):
            yield f'{key} needs an extra: run pip install ".[{extra}]" in alertd\'s folder'
    for name, source in settings.sources.items():
        url = source.url or ""
        is_path = source.kind == "file" and not url.startswith("file:")
        if is_path and not os.access(resolve(config.folder, url), os.F_OK):
            yield f"{dotted(('sources', name, 'url'))}: no such file; an address on the web starts with https://"
    for name, service in settings.services.items():
        if service.has_credentials and service.users is None and len(settings.users) > 1:
            yield f"{dotted(('services', name))} has headers or a key, so it is open to nobody until you set `users`"
    yield from SearchPlan(config).warnings()
    yield from map(kept_private_notice, _kept_private(config))
    yield from _left_out(config)


def _left_out(config: Config) -> Iterator[str]:
    """Names the sources that a shared topic asks for by name, but cannot use."""
    for user, name, topic in config.topics():
        for source in topic.sources or ():
            allowed = config.readers(config.settings.sources[source])
            if barred := [one for one in config.topic_readers(user, name) if allowed and one not in allowed]:
                yield f"{user}/{name} leaves out the source {source}, which its follower {barred[0]} may not see"


def sharing_errors(config: Config) -> list[Finding]:
    """Lists what is wrong with `follows` and `shared_with`. It makes the config wrong, but stops nothing else."""
    sharing, users = config.sharing, config.settings.users
    errors = [(topic, "follows", f"{reason}, so this follow is inactive") for topic, reason in sharing.refusals.items()]
    errors += [
        (topic, "shared_with", f"there is no user {name!r}{did_you_mean(name, users)}")
        for topic, name in sharing.strangers()
    ]
    return [
        Finding("config", False, str(config.error(("users", topic.user, "topics", topic.name, key), problem)))
        for topic, key, problem in errors
    ]


def _kept_private(config: Config) -> list[str]:
    """Asks the database, which a check neither creates nor migrates."""
    path = config.settings.storage.directory / DATABASE_FILE
    if not os.access(path, os.W_OK) or find_faults(path.parent).storage:
        return []
    with closing(Database(path, migrate=False)) as db:
        if db.format != FORMAT:
            return []
        return [*(f"source {name}" for name in names.kept_private(db, config)), *with_kept_users(db, config)[1]]


def faults(config: Config) -> list[Finding]:
    """Lists what keeps items from being stored just now."""
    found = find_faults(config.settings.storage.directory)
    return [Finding(subject, False, fault) for subject, fault in found._asdict().items() if fault]


def try_online(app: Alertd) -> Iterator[Finding]:
    settings = app.roster.settings
    trials: dict[str, Callable[[], str]] = {
        f"source {source.name}": partial(app.poller.probe, source)
        for source in app.roster.sources.values()
        if source.settings.url and not source.search
    }
    trials |= {f"service {name}": partial(app.poller.probe, one) for name, one in _one_search_each(app.roster).items()}
    trials["mail delivery"] = app.sender.probe
    if settings.mail_votes:
        trials["mail_votes"] = partial(_probe_vote_mailbox, settings.mail_votes)
    sentence_models = SentenceModels(app)
    for model in {sentence_models.configured(topic.language) for topic in app.roster.topics.values()} - {""}:
        if settings.learning.embeddings or sentence_models.failure(model):
            trials["sentence model"] = partial(_probe_sentence_model, app, model)
    if settings.server.public_url:
        trials["public_url"] = partial(_probe_site, settings.server.public_url)
    with ThreadPoolExecutor(PROBES_AT_ONCE) as pool:
        yield from pool.map(_finding, trials, trials.values())


def _one_search_each(roster: Roster) -> dict[str, Source]:
    """Picks a search for each service in use. One that is configured but unused is asked a word of nobody's."""
    users = list(roster.users.values())[:1]
    unused = (
        search_source(roster.settings, name, user, "test", "en") for name in roster.settings.services for user in users
    )
    return {one.search.service: one for one in (*unused, *reversed(roster.sources.values())) if one.search}


def _finding(subject: str, trial: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, True, trial())
    except TooSoonError as error:
        return Finding(subject, None, str(error))
    except AlertdError as error:
        return Finding(subject, False, str(error))


def _probe_vote_mailbox(settings: Remote) -> str:
    probe_folders(settings)
    return "the mailbox opens"


def _probe_sentence_model(app: Alertd, model: str) -> str:
    from alertd.deciding.sentences import Sentences

    Sentences(app).embed(model, ["alertd"])
    return f"{model} works"


def _probe_site(public_url: str) -> str:
    import urllib3

    try:
        response = urllib3.request(
            "GET", f"{public_url}/healthz", timeout=HEALTH_SECONDS, retries=False, preload_content=False
        )
        with response:
            if response.status == 200 and response.read(16).strip() == b"ok":
                return f"alertd answers at {redact(public_url)}"
        cause = f"/healthz gave status {response.status}, not alertd's answer"
    except urllib3.exceptions.HTTPError as error:
        cause = f"no answer ({error.__cause__ or error})"
    raise SourceError(f"{cause}; is `alertd run` running behind {redact(public_url)}?")
