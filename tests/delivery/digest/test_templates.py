import pytest

from alertd.base.errors import DeliveryError
from alertd.delivery.overview import outbox_state

OWN = "<style>p { color: red }</style>{% for t in digest.topics %}<p>{{ t.entries[0].title }}</p>{% endfor %}"


def test_an_override_takes_effect_without_a_restart_and_the_other_templates_stay(office, write_config):
    office.start()
    office.arrive("Gold rises")
    office.tick()
    write_config(OWN, "templates/digest.html")
    write_config("\ufeffNews for {{ digest.user }}\r\n", "templates/digest.subject.txt")
    office.arrive("Gold <falls>")
    [mail] = office.tick()
    assert mail.subject == "News for ana"
    assert '<p style="color:red">Gold &lt;falls&gt;</p>' in mail.html
    assert "Not relevant" in mail.text


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (b"\n{% for %}", "digest.html:2"),
        (b"\n\n{{ digest.topcs }}", "digest.html:3"),
        (b"{{ 1 // 0 }}", "digest.html:1"),
        (b"{% include 'missing.html' %}", "digest.html:1"),
        (b"caf\xe9", "digest.html"),
        (b"", "digest.html"),
    ],
)
def test_a_broken_override_loses_nothing_and_is_named_until_it_is_mended(office, write_config, caplog, content, place):
    app = office.start()
    path = write_config("", "templates/digest.html")
    path.write_bytes(content)
    office.arrive("Gold rises")
    [mail] = office.tick()
    assert len(mail.vote_links("yes")) == 1
    assert f"templates/{place} is broken" in outbox_state(app).template_error and place in caplog.text
    path.unlink()
    office.arrive("Gold falls")
    office.tick()
    assert outbox_state(app).template_error is None


def test_a_syntax_error_is_found_before_any_digest(office, write_config):
    write_config("{% if %}", "templates/digest.txt")
    with pytest.raises(DeliveryError, match=r"digest\.txt:1 is broken"):
        office.start().sender.probe()
