import pytest

from alertd.config.model import Settings
from alertd.sources.services.replies import read_reply


@pytest.mark.parametrize(
    ("file", "count", "total", "link", "words"),
    [
        ("arxiv.xml", 10, 214881, "https://arxiv.org/abs/2202.12139", "Deep Learning (DL) has revolutionized"),
        ("europe-pmc.json", 3, 993768, "https://europepmc.org/article/MED/41792208", "sudden illumination changes"),
        ("openalex.json", 3, 4013744, "https://doi.org/10.1016/j.neucom.2021.03.091", " of the "),
        ("nvd.json", 2, 2, "https://nvd.nist.gov/vuln/detail/CVE-2021-25992", "In Ifme, versions 1.0.0"),
    ],
)
def test_a_recorded_reply_is_read(public_data, file, count, total, link, words):
    service, body = Settings().service(file.split(".")[0]), (public_data / "services" / file).read_bytes()
    reply = read_reply(body, "https://a.example/", "", service.type or "feed", service.select, service.signals)
    items = reply.feed.items
    assert (len(items), reply.total, reply.feed.flaw) == (count, total, None)
    assert items[0].url.startswith(link) and any(words in item.text for item in items)
    assert all(item.title and item.published and item.guid and item.tags for item in items)
    assert bool(reply.next) == (file == "europe-pmc.json")
