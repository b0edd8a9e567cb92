from datetime import timedelta

import pytest

from alertd import Alertd, ConfigError
from alertd.config.loading import load_config

BASE = """
[sources.wire]
[users.ana]
email = "ana@example.org"
[users.ana.topics.gold]
query = "gold"
"""
MAILBOX = '[sources.inbox]\nurl = "imaps://ana@mail.example.org/INBOX"\n'


def test_a_source_a_user_and_a_topic_are_enough(open_app, tmp_path):
    app = open_app(BASE)
    topic = app.roster.topic("ana", "gold")
    assert (topic.language, app.roster.subscription("ana", "gold").digest, topic.mode) == ("en", "daily 08:00", "learn")
    assert app.directory == tmp_path / "data"
    assert app.roster.settings.storage.keep == timedelta(days=90)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BASE + 'quary = "x"', ["users.ana.topics.gold.quary", "nearest valid key is 'query'"]),
        (BASE.replace("email", "e-mail"), ["users.ana.e-mail", "'email'"]),
        (BASE + '[smpt]\nhost = "x"', ["smpt", "'smtp'"]),
        (BASE + '[smtp]\nhost = "localhost"\nprot = 1', ["smtp.prot", "'port'"]),
        (BASE + 'mode = "exactly"', ["mode", "'learn' or 'exact'"]),
        (BASE + 'sources = ["wires"]', ["no source 'wires'", "did you mean 'wire'"]),
        (BASE + 'language = "klingon"', ["unknown language 'klingon'"]),
        (BASE + 'digest = "sometimes"', ["digest", "sometimes"]),
        (BASE + 'always = "(a"', ["users.ana.topics.gold.always", "column"]),
        (BASE.replace('"gold"', '"gold OR"'), ["users.ana.topics.gold.query", "column"]),
        (BASE.replace('"gold"', '""crude oil" OR opec"'), ["line 6", "single quotes"]),
        (BASE.replace('"gold"', "“gold”"), ["line 6", "straight quotes"]),
        (BASE.replace('= "gold"', '=\xa0"gold"'), ["line 6", "no-break space"]),
        (f"```toml\n{BASE}\n```", ["line 1", "backticks"]),
        (BASE.replace("ana@example.org", "ana"), ["users.ana.email", "mail address"]),
        (BASE.replace("[users.ana]", '[users.ana]\ntimezone = "Europe/Sarajvo"'), ["'Europe/Sarajevo'"]),
        (BASE + "[storage]\nkeep = 90", ["storage.keep", '"90d"']),
        (BASE + '[smtp]\nhost = "smtp.example.org"', ["server.public_url", "required"]),
        (BASE + '[sources.x]\nurl = "ftp://example.org/feed"', ["sources.x.url", "https://"]),
        (BASE + '[sources."a/b"]', ["no slash"]),
        (BASE + MAILBOX, ["sources.inbox", "password"]),
        (BASE + MAILBOX + 'password = { environment = "X" }', ["sources.inbox.password", "'environment'"]),
        (BASE + MAILBOX + 'password = "x"\n[users.bo]\nemail = "bo@example.org"', ["sources.inbox.users"]),
        (BASE + '[server]\npublic_url = "https://a.example:x"', ["server.public_url", "malformed host or port"]),
        (BASE + MAILBOX + 'password = { file = "a\\u0000" }', ["sources.inbox.password"]),
        ('include = "a\\u0000"' + BASE, ["include"]),
        ("keep = " + "9" * 5000, ["not valid TOML"]),
        ("", ["is empty"]),
        ('include = ["users.toml"]' + BASE, ["users.toml does not exist"]),
    ],
)
def test_a_wrong_config_gets_one_message_with_the_file_and_the_key(write_config, cli, text, expected):
    path = write_config(text)
    message = cli("items", status=2).stderr
    assert message.count("alertd: ") == 1
    assert str(path.parent) in message
    assert all(part in message for part in expected), message


@pytest.mark.parametrize(("name", "cause"), [("none.pem", "No such file"), ("config.toml", "no PEM certificate")])
def test_check_names_a_ca_file_that_cannot_be_used(write_config, cli, name, cause):
    write_config(f'{BASE}{MAILBOX}password = "x"\nca_file = "{name}"')
    message = cli("check", status=2).stderr
    assert "sources.inbox.ca_file" in message and cause in message


def test_a_file_saved_on_windows_reads_the_same(write_config):
    path = write_config(BASE)
    clean = load_config(path).settings
    path.write_bytes(BASE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_config(path).settings == clean


def test_included_files_add_users_and_topics_and_are_named_in_errors(write_config, open_app):
    write_config('[users.bo]\nemail = "bo@example.org"\n[users.ana.topics.oil]\nquery = "oil"', "users/bo.toml")
    app = open_app('include = ["users/*.toml"]' + BASE)
    assert {topic.path for topic in app.roster.topics.values()} == {"ana/gold", "ana/oil"}
    write_config('[users.ana.topics.gold]\nquery = "bullion"', "users/twice.toml")
    with pytest.raises(
        ConfigError, match=r"twice\.toml: users\.ana\.topics\.gold is already defined in .*config\.toml"
    ):
        load_config(app.roster.config.path)


@pytest.mark.parametrize(
    "included",
    [
        MAILBOX + 'password = { command = "true" }',
        '[users.ana.topics.x]\nquery = "x"\nchannels = [{ command = "true" }]',
    ],
)
def test_an_included_file_may_not_run_commands(write_config, included):
    write_config(included, "more.toml")
    with pytest.raises(ConfigError, match=r"more\.toml.*main config only"):
        load_config(write_config('include = ["more.toml"]' + BASE))


@pytest.mark.parametrize(
    "secret", ['"s3cret"', '{ env = "IMAP_SECRET" }', '{ file = "secret.txt" }', '{ command = "cat secret.txt" }']
)
def test_secrets_come_from_text_environment_file_or_command(write_config, monkeypatch, secret):
    monkeypatch.setenv("IMAP_SECRET", "s3cret")
    write_config("s3cret\r\n", "secret.txt")
    source = load_config(write_config(f"{BASE}{MAILBOX}password = {secret}")).settings.sources["inbox"]
    assert source.password.reveal() == "s3cret"
    assert "s3cret" not in repr(source)


def test_a_failing_secret_command_shows_neither_its_arguments_nor_its_output(write_config):
    config = load_config(write_config(BASE + MAILBOX + 'password = { command = "echo s3cret; exit 3" }'))
    with pytest.raises(ConfigError, match="status 3") as caught:
        config.settings.sources["inbox"].password.reveal()
    assert "s3cret" not in str(caught.value)


def test_a_reload_takes_good_changes_and_keeps_the_last_good_version(write_config):
    path = write_config('include = ["users/*.toml"]' + BASE)
    with Alertd.open(path) as app:
        assert not app.reload()
        write_config('[users.ana.topics.oil]\nquery = "oil"', "users/new.toml")
        assert app.reload()
        write_config('[users.ana.topics.oil]\nquery = "oil OR"', "users/new.toml")
        assert not app.reload()
        assert app.roster.topic("ana", "oil").query == "oil"
        assert "new.toml" in str(app.config_error)
        write_config('[users.ana.topics.oil]\nquery = "oil OR opec"', "users/new.toml")
        assert app.reload()
        assert (app.roster.topic("ana", "oil").query, app.config_error) == ("oil OR opec", None)


def test_a_failing_secret_commands_complaint_is_logged_without_its_arguments(write_config, tmp_path, caplog):
    (tmp_path / "fetch.sh").write_text('echo "gpg: no key for $1" >&2; exit 2')
    config = load_config(write_config(BASE + MAILBOX + 'password = { command = "sh fetch.sh s3cret" }'))
    with pytest.raises(ConfigError, match="status 2"):
        config.settings.sources["inbox"].password.reveal()
    assert "said: gpg: no key for ***" in caplog.text
