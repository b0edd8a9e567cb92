import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertd.delivery.links import Links, OutdatedLink

LINKS = Links(b"k" * 64, "https://alerts.example.org", "votes@example.org")
MAIL_VOTES = '[mail_votes]\naddress = "v@example.org"\nurl = "imaps://v@127.0.0.1/INBOX"\npassword = "x"\n'


def token(link):
    return link.replace("%20", "/").rpartition("/")[2]


def test_a_token_is_good_for_its_own_action_and_key_alone():
    tokens = [token(link) for link in (LINKS.vote(1, 2, True), LINKS.mail_vote(1, 2, True))]
    tokens += [token(LINKS.unsubscribe(1)), token(LINKS.digest(1))]
    for links, good in [(LINKS, True), (Links(b"j" * 64, ""), False)]:
        for own, read in enumerate([links.read_vote, links.read_mail_vote, links.read_unsubscribe, links.read_digest]):
            assert [bool(read(each)) for each in tokens] == [good and n == own for n in range(4)]


@given(st.integers(0, 40), st.integers(0, 1), st.text(max_size=2))
def test_a_changed_token_is_refused(place, removed, added):
    true = token(LINKS.vote(12, 345, False))
    changed = true[:place] + added + true[place + removed :]
    assert LINKS.read_vote(changed) == ((12, 345, False) if changed == true else None)


def test_a_mailed_vote_survives_what_mail_programs_do_to_a_subject():
    subject = f"Re: [EXTERNAL] vote no {token(LINKS.mail_vote(12, 345, False)).upper()} (sent from a phone)"
    assert LINKS.read_mail_vote(subject) == (12, 345, False)


def test_after_a_restore_a_link_means_what_it_did_or_nothing(office, tmp_path, clock):
    office.start(more=MAIL_VOTES)
    office.arrive("Gold rises")
    [kept] = office.tick()
    office.app.close()
    shutil.copytree(tmp_path / "data", tmp_path / "copy")
    mails = []
    for name in ("cy", "di"):  # Each gets the same ids for user, topic, item and digest, at the same time.
        shutil.rmtree(tmp_path / "data")
        shutil.copytree(tmp_path / "copy", tmp_path / "data")
        reader = f'[users.{name}]\nemail = "{name}@example.org"\ndigest = "instant"\ntopics.zinc.query = "zinc"'
        app = office.start(more=MAIL_VOTES + reader)
        office.arrive(f"Zinc for {name}")
        mails += office.tick()
        name == "cy" and app.close()
    links, (lost, new) = Links.of(app), mails
    for way, read in (("v", links.read_vote), ("d", links.read_digest), ("u", links.read_unsubscribe)):
        tokens = [re.search(rf"/{way}/([\w-]+)", mail.html)[1] for mail in (kept, new, lost)]
        assert read(tokens[0]) and read(tokens[1])
        with pytest.raises(OutdatedLink):
            read(tokens[2])
    subjects = [re.search(r"vote%20yes%20([\w-]+)", mail.text)[1] for mail in (kept, new, lost)]
    assert [bool(links.read_mail_vote(subject)) for subject in subjects] == [True, True, False]


def test_a_link_from_format_1_holds_for_rows_of_that_time_and_for_no_later_one_with_their_ids(office):
    app = office.start()
    office.arrive("Gold rises")
    office.tick()
    with app.db.write():
        for table in ("topics", "items", "digests"):
            app.db.execute(f"UPDATE {table} SET stamp = 0")
    office.arrive("Gold falls")
    office.tick()
    unstamped, links, gold = Links(app.key, ""), Links.of(app), office.topic("gold").id
    assert links.read_digest(token(unstamped.digest(1))) and links.read_vote(token(unstamped.vote(gold, 1, True)))
    for read, link in ((links.read_digest, unstamped.digest(2)), (links.read_vote, unstamped.vote(gold, 2, True))):
        with pytest.raises(OutdatedLink):
            read(token(link))


def test_a_followers_vote_link_does_not_pass_to_another_topic_that_they_follow_in_its_place(office):
    shared, follow = 'shared_with = ["bo"]', '[users.bo.topics.theirs]\nfollows = "ana/{}"'
    app = office.start(gold=shared, oil=shared, more=follow.format("gold"))
    office.arrive("Gold rises")
    link = Links.of(app).vote(office.subscription("theirs", "bo").id, 1, True)
    office.edit(more=follow.format("oil"))
    with pytest.raises(OutdatedLink):
        Links.of(app).read_vote(token(link))
