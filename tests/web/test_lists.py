from alertd import Alertd


def make_list(visitor, name="vendors", names="Jira\nPalo Alto Networks", **more):
    return visitor.get("/lists").follow("New list").press("Create list", name=name, names=names, **more)


def test_a_reader_makes_a_list_and_a_topic_that_uses_it(site):
    ana = site.visitor("ana")
    assert "2 names" in make_list(ana).text
    site.add("flaw", "Palo Alto Networks patches a flaw")
    assert ana.get("/lists").follow("Find matches").texts("mark") == ["Palo Alto Networks"]
    editor = ana.get("/lists").follow("Make a topic")
    assert "any of the 2 names on the list vendors" in editor.text
    editor.press("Create topic", name="suppliers")
    site.add("outage", "Jira is down")
    assert "matched Jira" in ana.get("/").follow("suppliers").text
    assert "matched Jira" in ana.get(f"/why?q={site.ids['outage']}").text
    site.app.sender.send_now()
    assert any("matched Jira" in mail.get_body(("plain",)).get_content() for mail in site.mails())


def test_changing_a_list_keeps_the_votes_and_changes_what_matches(site):
    ana = site.visitor("ana")
    make_list(ana, names="gold")
    site.rewrite('query = "gold -medal"', 'query = "list:vendors -medal"')
    site.train()
    votes = site.votes()
    site.add("before", "Platinum bullion", "Traders bought ounces of bullion.")
    ana.get("/lists").follow("vendors").press("Save", names="gold\nplatinum")
    site.add("after", "Platinum bullion again", "More traders bought ounces of bullion in London.")
    hits = {id for (id,) in site.app.db.rows("SELECT item_id FROM decisions WHERE rule_hit AND verdict = 'alert'")}
    assert (site.ids["before"] in hits, site.ids["after"] in hits, site.votes()) == (False, True, votes)


def test_a_spreadsheet_can_be_uploaded(site):
    ana = site.visitor("ana")
    parts = {"form_token": ana.form_token, "name": "clients", "column": "Firma"}
    parts['file"; filename="Kunden.csv'] = "Nr;Firma\r\n1;Müller GmbH\r\n2;Société Générale\r\n"
    body = "".join(f'--b\r\nContent-Disposition: form-data; name="{k}"\r\n\r\n{v}\r\n' for k, v in parts.items())
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert "Müller GmbH · Société" in ana.post("/lists/edit", f"{body}--b--".encode("cp1252"), headers=headers).text


def test_names_stay_text_in_the_config_and_on_the_page(site):
    names = ['a"] x = ["', "<b>Acme</b>", "a\\b", *(f"Firm {number}" for number in range(50))]
    ana = site.visitor("ana")
    make_list(ana, "a.b c", "\n".join(names))
    make_list(ana, "other")
    page = ana.get("/lists").follow("a.b c").press("Save", searchable="on")
    assert not page.select("main b")
    with Alertd.open(site.config) as again:
        assert list(again.roster.user("ana").lists["a.b c"].names) == names
        assert again.roster.user("ana").lists["a.b c"].searchable


def test_mistakes_are_named_and_change_nothing(site):
    ana = site.visitor("ana")
    make_list(ana)
    site.rewrite('query = "gold -medal"', 'query = "list:vendors"')
    before = site.config.read_text()
    assert "has no names" in make_list(ana, "empty", " \n").text
    refused = make_list(ana, "VENDORS", "Okta")
    assert ("already a list" in refused.text, refused.texts("textarea")) == (True, ["Okta"])
    assert "out of your topics first: gold" in ana.get("/lists").follow("vendors").press("Delete list").text
    assert site.config.read_text() == before
    site.rewrite('query = "list:vendors"', 'query = "gold"')
    assert "no lists yet" in ana.get("/lists").follow("vendors").press("Delete list").text


def test_a_list_is_seen_by_its_users_alone_and_changed_by_its_owner_alone(site):
    ana, bob = site.visitor("ana"), site.visitor("bob")
    make_list(bob, "quokkas", "Quokka Ltd")
    common = '[lists]\nall = ["Jira"]\nwombats = { names = ["Wombat"], users = ["bob"] }\n[sources.wire]'
    site.rewrite("[sources.wire]", common)
    assert ana.get("/lists").texts("h2") == ["all"]
    assert [ana.get(f"/lists/edit?list={name}").status for name in ("quokkas", "wombats")] == [404, 404]
    for typed in ("list:quokka", "list:wombat"):
        assert f"{typed[5:]}s" not in ana.get(f"/search?q={typed}").text + ana.get(f"/topics/new?query={typed}").text
    assert ana.post("/lists/edit?list=all", {"form_token": ana.form_token, "names": "Okta"}).status == 400
    assert site.app.roster.user("ana").lists["all"].names == ("Jira",)


def test_a_form_left_open_reverts_nothing_and_shows_a_real_conflict(site, ana):
    assert make_list(ana).status == make_list(ana).status == 200  # A double click.
    ticking, typing = (ana.get("/lists").follow("vendors") for _ in range(2))
    ana.get("/lists").follow("vendors").press("Save", names="Jira\nConfluence")
    ticking.press("Save", searchable="on")
    assert "Jira · Confluence" in ana.get("/lists").text
    conflict = typing.press("Save", names="Okta")
    assert conflict.status == 409 and "the list is now “Jira, Confluence”" in conflict.text
    assert "Okta 1 name · may go to search services" in conflict.press("Save").text


def test_a_read_only_config_offers_nothing_that_cannot_be_saved(site, ana):
    make_list(ana)
    assert "Make a topic" in ana.get("/lists").text and "Add your own" in ana.get("/sources").text
    site.config.chmod(0o444)
    assert "Make a topic" not in ana.get("/lists").text and "Add your own" not in ana.get("/sources").text
