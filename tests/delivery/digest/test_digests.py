import re
from collections import Counter

import pytest
from selectolax.lexbor import LexborHTMLParser

from alertd.delivery.digest import waiting
from alertd.delivery.links import Links
from alertd.delivery.overview import waiting_alerts
from alertd.store import digests, unsubscribed
from alertd.store.digests import Shown

MAIL_VOTES = '[mail_votes]\naddress = "votes@example.org"\nurl = "imaps://votes@127.0.0.1/INBOX"\npassword = "p"'


def titles(mail):
    return [node.text() for node in LexborHTMLParser(mail.html).css("h3")]


def marks(app):
    return Counter(Shown(row[0]) for row in app.db.rows("SELECT shown FROM matches"))


def test_no_matches_means_no_mail(office):
    office.start()
    office.arrive("Weather is fine")
    office.decide("Bullish, perhaps", "ask", rule_hit=False)
    assert not office.tick()
    assert not office.app.sender.send_now().delivered


def test_a_digest_is_grouped_by_topic_with_the_best_first_and_is_sent_once(office):
    office.start()
    office.arrive("Markets today", text="Shares were flat and crude oil fell.")
    office.arrive("Crude oil slides")
    office.decide("Fair gold", "alert", 0.6)
    office.decide("Best gold", "alert", 0.9)
    [mail] = office.tick()
    assert titles(mail) == ["Best gold", "Fair gold", "Crude oil slides", "Markets today"]
    assert mail.subject == "gold: Best gold (+3 more)"
    assert mail.recipients == ("ana@example.org",)
    assert mail.message["X-Alertd"] == "digest"
    assert mail.message["Message-ID"].startswith("<alertd.") and mail.message["Date"]
    assert not office.tick()


def test_an_entry_shows_the_matching_passage_and_its_reason(office):
    office.start()
    office.arrive("Markets today", text="Shares were flat. " * 400 + "Dealers bought bullion late in the day.")
    office.decide("Ounce price climbs", "alert", 0.8, rule_hit=False, words=("ounce", "troy"))
    [mail] = office.tick()
    page = LexborHTMLParser(mail.html)
    assert sorted(node.text() for node in page.css(".hit")) == ["Ounce", "bullion"]
    for part in (mail.html, mail.text):
        assert "matched bullion" in part and "found by your votes: ounce, troy" in part and "Dealers bought" in part
    assert not page.css("img, link, script") and "url(" not in mail.html


def test_vote_links_name_their_topic_and_item_on_the_web_and_by_mail(office):
    links = Links.of(office.start(more=MAIL_VOTES))
    [decision] = office.arrive("Gold rises")
    [mail] = office.tick()
    key = office.topic("gold").id, decision.item_id
    [yes], [no] = mail.vote_links("yes"), mail.vote_links("no")
    assert [links.read_vote(link.split("/v/")[1]) for link in (yes, no)] == [(*key, True), (*key, False)]
    assert yes in mail.text and no in mail.text
    subjects = re.findall(r'"mailto:votes@example.org\?subject=([^"]+)"', mail.html)
    assert [links.read_mail_vote(subject.replace("%20", " ")) for subject in subjects] == [(*key, True), (*key, False)]


def test_the_two_best_questions_are_asked_and_no_rule_hit_vanishes(office):
    office.start()
    office.arrive("Gold rises")
    for title, probability, rule_hit in [("A", 0.26, True), ("B", 0.37, False), ("C", 0.3, True), ("D", 0.27, False)]:
        office.decide(title, "ask", probability, rule_hit)
    office.decide("Gold medal", "hold", 0.1)
    [mail] = office.tick()
    assert titles(mail) == ["Gold rises", "B", "C"]
    assert all("Is this relevant?" in part and "2 held back" in part for part in (mail.html, mail.text))


def test_items_held_in_a_slot_without_mail_are_counted_in_the_next_digest(office, clock):
    office.start(digest="daily 08:00")
    office.decide("Gold medal", "hold", 0.1)
    clock.now += 90000
    assert not office.tick()
    for expected in (True, False):
        office.arrive(f"Crude oil {expected}")
        clock.now += 90000
        [mail] = office.tick()
        assert ("1 held back" in mail.text) is expected


def test_what_was_rejected_or_answered_on_the_web_meanwhile_is_left_out(office):
    app = office.start()
    liked, rejected = office.arrive("Gold rises", "Gold paint")
    question = office.decide("Gold leaf", "ask")
    for item_id, relevant in [(liked.item_id, True), (rejected.item_id, False), (question, True)]:
        app.vote("ana", "gold", item_id, relevant)
    assert titles(*office.tick()) == ["Gold rises"]


@pytest.mark.parametrize("filler", ["Prices moved again today. ", "Цены снова изменились сегодня. ", "价格再次变动。"])
def test_300_matches_stay_under_the_clip_and_more_leads_to_the_rest(office, filler):
    app = office.start(more=MAIL_VOTES)
    app.ingest([office.item(f"Gold {n} {filler}", f"gold {n} {filler * 40}") for n in range(300)], "wire")
    office.arrive("Crude oil falls")
    [mail] = office.tick()
    shown = titles(mail)
    assert len(mail.raw) < 100_000 and len(shown) >= 15 and "Crude oil falls" in shown
    link = re.search(rf'href="[^"]+/d/([^"?]+)\?topic=\d+"[^>]*>{301 - len(shown)} more<', mail.html)
    assert digests.get(app.db, Links.of(app).read_digest(link[1])).user_id == app.roster.user("ana").id
    assert marks(app) == {Shown.ENTRY: len(shown), Shown.MORE: 301 - len(shown)}


def test_hundreds_of_topics_stay_under_the_clip_and_are_all_counted(office):
    app = office.start(more="\n".join(f'[users.ana.topics.t{n}]\nquery = "word{n}"' for n in range(300)))
    office.arrive(*(f"About word{n}" for n in range(300)))
    [mail] = office.tick()
    counted = sum(map(int, re.findall(r"^(\d+) more", mail.text, re.MULTILINE)))
    assert len(mail.raw) < 100_000 and len(titles(mail)) + counted == 300
    assert not waiting_alerts(app)


def test_alerts_past_one_digests_limit_follow_at_once(office, clock, monkeypatch):
    monkeypatch.setattr(waiting, "MOST_DECISIONS", 4)
    office.start(digest="daily 08:00")
    office.arrive(*(f"Gold {n}" for n in range(10)))
    clock.now += 90000
    assert [len(titles(mail)) for mail in office.tick()] == [4, 4, 2]


def test_text_from_a_feed_stays_text(office):
    office.start()
    title = 'Gold <img src="x"> {{ 7*7 }} Vec<T> & "q"'
    office.arrive(title, text="gold </p><script>alert(1)</script>\x1b[2J", url="javascript:alert(1)")
    office.arrive("Gold quoted", url='https://news.example/"onmouseover="x')
    [mail] = office.tick()
    assert titles(mail) == [title, "Gold quoted"]
    assert not LexborHTMLParser(mail.html).css("img, script, [onmouseover], a[href^=javascript]")
    assert title in mail.text and "\x1b" not in mail.text


@pytest.mark.parametrize("edit", [{"oil": "paused = true"}, {"more": '[sources.secret]\nusers = ["bo"]'}])
@pytest.mark.parametrize("queued", [False, True])
def test_nothing_comes_from_a_paused_topic_or_a_withdrawn_source_even_if_queued(office, clock, edit, queued):
    office.start(more='[sources.secret]\nusers = ["ana"]')
    office.arrive("Gold rises")
    office.arrive("Crude oil secret", source="secret")
    if queued:
        office.smtp.stop()
        assert not office.tick()
        office.smtp.start()
    office.edit(**edit)
    clock.now += 60
    [mail] = office.tick() + office.tick()
    assert titles(mail) == ["Gold rises"] and "Crude oil secret" not in mail.text


def test_a_paused_topics_alerts_come_when_it_runs_again(office):
    office.start()
    office.arrive("Crude oil falls")
    office.edit(oil="paused = true")
    assert not office.tick()
    office.edit(oil="")
    assert titles(*office.tick()) == ["Crude oil falls"]


def test_a_removed_topic_sends_nothing(office):
    office.start(more='[users.ana.topics.zinc]\nquery = "zinc"')
    office.tick()
    office.arrive("Zinc falls")
    office.edit(more="")
    assert not office.tick() and not office.app.sender.send_now().delivered


def test_unsubscribing_stops_digests_queued_ones_too_but_not_sign_in_mail(office, clock):
    app = office.start()
    ana = app.roster.user("ana")
    office.smtp.stop()
    office.arrive("Gold queued")
    office.tick()
    office.smtp.start()
    unsubscribed.add(app.db, ana.id, clock.now)
    office.arrive("Gold while away")
    app.sender.mail(ana, "Sign in", "text", "<p>html</p>")
    clock.now += 60
    assert [mail.subject for mail in office.tick()] == ["Sign in"]
    unsubscribed.remove(app.db, ana.id)
    office.arrive("Gold again")
    assert titles(*office.tick()) == ["Gold again"]


def test_markup_in_an_address_is_percent_encoded(office):
    office.start()
    office.arrive("Gold rises", url='https://news.example/a"><script>x y')
    [mail] = office.tick()
    assert all("https://news.example/a%22%3E%3Cscript%3Ex%20y" in part for part in (mail.html, mail.text))


def test_among_equal_alerts_the_newest_go_in(office, clock):
    office.start()
    office.arrive(*(f"Gold {n}" for n in range(100)))
    clock.now += 86400
    office.arrive("Gold today")
    [mail] = office.tick()
    shown = titles(mail)
    assert shown == [*(f"Gold {n}" for n in range(101 - len(shown), 100)), "Gold today"]


def test_an_entry_names_its_authors_and_cuts_a_long_list_after_a_whole_name(office):
    office.start()
    office.arrive("Gold catalysts", author=", ".join(f"Author Number{n}" for n in range(30)))
    [mail] = office.tick()
    assert all("Author Number0, Author Number1, Author Number2 et al. · " in part for part in (mail.text, mail.html))
