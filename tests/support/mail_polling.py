from alertd.sources.mail.message import read_mail
from alertd.store import items


def items_of(page):
    return [item for mail in page.mails for item in read_mail(mail.raw)]


def poll(app):
    """The verdict on each mail that this poll decided, by title."""
    before = app.db.value("SELECT coalesce(max(id), 0) FROM items")
    (result,) = app.poller.poll([app.roster.source("inbox")])
    assert result.error is None, result.error
    sql = "SELECT title, verdict FROM decisions JOIN items ON items.id = item_id WHERE item_id > ? ORDER BY item_id"
    return [tuple(row) for row in app.db.rows(sql, [before])]


def alerts(app):
    return [title for title, verdict in poll(app) if verdict == "alert"]


def stored(app):
    return [one.item for one in items.every(app.db)]


def delivered_digest(app):
    assert not app.sender.send_now().failures
    return max((app.directory / "mail" / "new").iterdir(), key=lambda path: path.stat().st_mtime).read_bytes()
