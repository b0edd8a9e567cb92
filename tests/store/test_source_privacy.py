"""Who sees what a private source has brought, as its entry in the config changes."""

import pytest

from alertd import ConfigError
from alertd.workspace.search import search
from tests.support.feed_server import entry, rss

USERS = "".join(
    f'[users.{name}]\nemail = "{name}@example.org"\n[users.{name}.topics.gold]\nquery = "gold"\n'
    for name in ("ana", "ben")
)
BEN = 'users = ["ben"]'


@pytest.fixture
def poll(open_app, server):
    """Polls one source, whose feed gains an item, and gives what each user can then find."""
    feeds = {}

    def run(path, title, more="", name="diary"):
        feeds.setdefault(path, []).append(entry(f"gold {title}", link=f"https://a.example/{title}"))
        url = server.serve(path, rss(*feeds[path]))
        run.app = app = open_app(f'{USERS}[sources.{name}]\nurl = "{url}"\n{more}')
        app.poller.poll(list(app.roster.sources.values()))
        return {
            user.name: sorted(one.item.title.split()[1] for one in search(app.db, user, "gold", "en").items)
            for user in app.roster.users.values()
        }

    assert run("/private", "secret", BEN) == {"ana": [], "ben": ["secret"]}
    return run


@pytest.mark.parametrize("users", ["", 'users = "everyone"', 'users = ["ana", "ben"]'])
@pytest.mark.parametrize("removed_first", [False, True])
def test_old_items_stay_private_when_the_name_passes_to_another_address(poll, open_app, users, removed_first):
    if removed_first:
        open_app(USERS)
    assert poll("/public", "news", users) == {"ana": ["news"], "ben": ["news", "secret"]}
    assert poll("/public", "more", users) == {"ana": ["more", "news"], "ben": ["more", "news", "secret"]}


def test_the_first_reader_keeps_the_old_items_when_name_and_address_pass_to_another(poll):
    assert poll("/other", "hers", 'users = ["ana"]') == {"ana": ["hers"], "ben": ["secret"]}


def test_was_does_not_carry_private_items_to_another_address(poll):
    assert poll("/public", "news", 'was = "diary"', name="wire") == {"ana": ["news"], "ben": ["news", "secret"]}


def test_changing_the_address_and_opening_it_later_opens_only_that_addresss_items(poll):
    assert poll("/other", "later", BEN) == {"ana": [], "ben": ["later", "secret"]}
    assert poll("/other", "news", 'users = "everyone"') == {
        "ana": ["later", "news"],
        "ben": ["later", "news", "secret"],
    }


def test_a_new_token_in_the_address_brings_nothing_twice(poll, open_app, server):
    url = server.serve("/new-token", rss(entry("gold secret", link="https://a.example/secret")))
    app = open_app(f'{USERS}[sources.diary]\nurl = "{url}"\n{BEN}')
    assert [result.new for result in app.poller.poll(list(app.roster.sources.values()))] == [0]


@pytest.mark.parametrize(("more", "name"), [("", "diary"), ('was = "diary"', "journal")])
def test_a_source_that_loses_its_users_stays_private_until_it_is_opened(poll, caplog, more, name):
    assert poll("/private", "next", more, name) == {"ana": [], "ben": ["next", "secret"]}
    assert f"{name} has lost its `users` and stays private" in caplog.text
    assert poll("/private", "open", 'users = "everyone"', name)["ana"] == ["next", "open", "secret"]
    assert poll("/private", "still", "", name)["ana"] == ["next", "open", "secret", "still"]


def test_a_private_address_stays_private_under_a_new_name_without_was(poll, caplog):
    assert poll("/private", "next", name="journal")["ana"] == []
    assert "journal has lost its `users` and stays private" in caplog.text
    assert poll("/private", "open", 'users = "everyone"', "journal")["ana"] == ["next", "open", "secret"]


def test_a_feed_that_a_reader_once_added_for_themselves_can_be_given_to_all(open_app):
    url = 'url = "https://news.example/rss"'
    open_app(f"{USERS}[users.ben.sources.news]\n{url}")
    roster = open_app(f"{USERS}[sources.news]\n{url}").roster
    assert [source.name for source in roster.sources_of(roster.user("ana"))] == ["news"]


def test_a_name_that_returns_to_its_private_address_is_private_again(poll):
    poll("/public", "news")
    assert poll("/private", "next") == {"ana": ["news"], "ben": ["news", "next", "secret"]}


def test_a_file_cut_before_the_url_loses_nothing(poll, open_app):
    open_app(f"{USERS}[sources.diary]\n")
    assert poll("/private", "next", BEN) == {"ana": [], "ben": ["next", "secret"]}


def test_a_mailbox_does_not_pass_to_the_only_user_that_a_cut_file_has_left(open_app):
    ana = '[users.ana]\nemail = "ana@example.org"\n'
    cut = ana + '[sources.inbox]\nurl = "imaps://ben@mail.example/INBOX"\npassword = "x"\n'
    open_app(f'{cut}{BEN}\n[users.ben]\nemail = "ben@example.org"')
    roster = open_app(cut).roster
    assert roster.sources_of(roster.user("ana")) == []


def test_a_mailbox_that_never_named_its_users_follows_the_only_user(open_app):
    mailbox = '[sources.inbox]\nurl = "imaps://me@mail.example/INBOX"\npassword = "x"\n'
    open_app(mailbox + '[users.you]\nemail = "you@example.org"')
    roster = open_app(mailbox + '[users.ana]\nemail = "ana@example.org"').roster
    assert [source.name for source in roster.sources_of(roster.user("ana"))] == ["inbox"]


def test_a_user_named_everyone_does_not_open_a_source(open_app):
    with pytest.raises(ConfigError, match="a user is named everyone"):
        open_app('[sources.diary]\nusers = "everyone"\n[users.everyone]\nemail = "all@example.org"')


def test_check_says_that_a_source_is_kept_private(poll, write_config, cli, server):
    write_config(f'{USERS}[sources.diary]\nurl = "{server.url("/private")}"')
    assert "diary has lost its `users` and stays private" in cli("check").stderr
    assert "diary has lost its `users` and stays private" in cli("status").stdout


SHARED = '[users.ben.topics.deals]\nshared_with = ["ana"]\n{}\n[users.ana.topics.his]\nfollows = "ben/deals"\n'


def test_a_list_that_loses_its_users_stays_private_until_it_is_opened(open_app, cli):
    cut = USERS + SHARED.format('query = "list:clients"') + '[lists.clients]\nnames = ["Quokka"]\n'
    open_app(cut + BEN)
    roster = open_app(cut).roster
    assert (list(roster.user("ana").lists), list(roster.user("ben").lists)) == ([], ["clients"])
    assert [follow.path for follow in roster.refused_follows.values()] == ["ana/his"]
    assert "the list clients has lost its `users`" in cli("status").stdout
    assert "the list clients has lost its `users`" in cli("check").stderr
    for opened in (cut + 'users = "everyone"', cut):
        assert list(open_app(opened).roster.user("ana").lists) == ["clients"]


def test_a_service_that_loses_its_users_stays_private_until_it_is_opened(open_app, server, caplog):
    url = server.serve("/find", rss(entry("Quokka deal", link="https://a.example/1")))
    cut = USERS + SHARED.format('query = "quokka"\nsearch = ["inside"]')
    cut += f'[services.inside]\nurl = "{url}?q={{query}}"\n'
    app = open_app(cut.replace('shared_with = ["ana"]', "") + BEN)
    assert [result.new for result in app.poller.poll(list(app.roster.sources.values()))] == [1]
    for text, found in ((cut, 0), (cut + 'users = "everyone"', 1)):
        app = open_app(text)
        assert len(search(app.db, app.roster.user("ana"), "quokka", "en").items) == found
    assert "the service inside has lost its `users`" in caplog.text
