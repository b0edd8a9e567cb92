from contextlib import closing

from alertd.app.sign_in import sign_in_link
from alertd.polling.kinds import source_warnings
from alertd.sources.mail import folder, large
from alertd.web.server import WebServer
from tests.support.dovecot import letter
from tests.support.mail_polling import alerts
from tests.support.programs import free_port
from tests.support.site import Visitor


def warnings(app):
    [found] = source_warnings(app, list(app.roster.sources.values())).values()
    return found


def test_a_missing_junk_folder_shows_on_the_sources_page_until_it_is_there(mailbox, watch):
    app = watch(junk_folder="Refuse", more=f'[server]\nlisten = "127.0.0.1:{free_port()}"')
    mailbox.add(letter("A merger"))
    assert alerts(app) == ["A merger"]
    with closing(WebServer(app)) as server:
        server.start()
        ana = Visitor(app.roster.settings.server.base_url)
        ana.get(sign_in_link(app, app.roster.user("ana"))).press("Sign in")
        assert "The spam filter is not learning: the mailbox has no folder 'Refuse'" in ana.get("/sources").text
    mailbox.add(folder="Refuse")
    assert alerts(app) == warnings(app) == []


def test_a_withheld_mail_is_a_warning_until_it_has_come(mailbox, watch, monkeypatch, cli):
    app = watch()
    mailbox.add(letter("A merger"))
    with monkeypatch.context() as patch:
        patch.setattr(
            folder.Folder, "mails", lambda _, uids, singly=False: [folder.Mail(uid, b"", None) for uid in uids]
        )
        assert not alerts(app)
    assert warnings(app) == ["the server has not handed over 1 mail; alertd keeps asking"]
    assert "has not handed over 1 mail" in cli("status").stdout
    assert (alerts(app), warnings(app)) == (["A merger"], [])


def test_a_cut_mail_stays_a_warning_over_later_polls(mailbox, watch, monkeypatch):
    monkeypatch.setattr(folder, "WHOLE_BYTES", 1000)
    monkeypatch.setattr(large, "MAX_TEXT_BYTES", 1000)
    app = watch()
    mailbox.add(letter("A merger", "One line of many.\n" * 200))
    assert (alerts(app), alerts(app)) == (["A merger"], [])
    assert "over the size limit" in warnings(app)[0]


def test_check_online_tries_the_junk_folder(mailbox, watch, cli):
    watch(junk_folder="Refuse")
    assert "no folder 'Refuse'" in cli("check", "--online", status=1).stdout
    mailbox.add(letter("Cheap pills"), folder="Refuse")
    assert "0 mails, and 1 in its junk folder" in cli("check", "--online").stdout
