import os
from contextlib import ExitStack
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from alertd import Alertd
from alertd.base.errors import SourceError
from alertd.cli import main
from alertd.deciding import sentence_models
from alertd.jobs import embedding

pytest_plugins = [
    f"tests.support.{name}" for name in ("dovecot", "feed_fixtures", "mail_fixtures", "newsroom", "search_services")
]

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """A folder of public corpora, feeds and mail, which are not part of the project."""
    folder = Path(os.environ.get("ALERTD_TEST_DATA", ""))
    if not (folder / "corpora").is_dir():
        pytest.skip("ALERTD_TEST_DATA does not name a folder of public test data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def words_alone():
    """Takes the default sentence models away, since they are slow for a test. `default_model` gives them back."""
    with pytest.MonkeyPatch.context() as patch:
        shipped = sentence_models.DEFAULT_MODELS
        patch.setattr(sentence_models, "DEFAULT_MODELS", {})
        yield shipped


@pytest.fixture(scope="session")
def model(words_alone):
    """The name of the default English model, which is in Hugging Face's cache by then."""
    name = words_alone["en"]
    try:
        embedding.local_folder(name) or embedding.download(name)
    except SourceError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    return name


@pytest.fixture
def default_model(model, words_alone, monkeypatch):
    monkeypatch.setattr(sentence_models, "DEFAULT_MODELS", words_alone)
    return model


@pytest.fixture
def write_config(tmp_path):
    def write(text, name="config.toml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
        return path

    return write


@pytest.fixture
def open_app(write_config):
    """Opens alertd on this config text. Each call is like another process on the same data."""
    with ExitStack() as opened:
        yield lambda text: opened.enter_context(Alertd.open(write_config(text)))


@pytest.fixture
def cli(tmp_path):
    """Runs a command on the test's config, and checks its exit status."""

    def run(*arguments, status=0, input=None):
        arguments = ["--config", str(tmp_path / "config.toml"), *map(str, arguments)]
        result = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
