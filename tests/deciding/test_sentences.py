import numpy as np
import pytest

from alertd import Item
from alertd.jobs.embedding import embed
from alertd.store import items, models


def test_a_text_has_the_same_unit_vector_beside_any_others(model):
    texts = [
        "A much longer sentence about a doctor who treats a patient in a clinic",
        "",
        "A physician",
        "Share prices",
    ]
    vectors = embed(model, texts).astype(float)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=0.01)
    assert vectors[2] == pytest.approx(embed(model, texts[2:3])[0], abs=0.01)
    assert vectors[0] @ vectors[2] > vectors[0] @ vectors[3] + 0.2


def test_sentence_vectors_tell_apart_items_that_share_no_word_with_any_vote(model, jaguar_app, news):
    news.teach(jaguar_app(), days=2, others=8)
    app = jaguar_app(f'[learning]\nembeddings = "{model}"')
    titles = ["Leopard and cougar stalk deer in jungle", "Porsche and Audi unveil coupe with turbo"]
    animal, motor = app.ingest([Item(url=f"https://a.example/{t}", title=t, text="jaguar") for t in titles], "wire")
    topic = app.roster.topic("ana", "jaguar")
    assert models.get(app.db, topic.id).embeddings == model
    assert animal.probability > motor.probability + 0.1
    [again] = app.decider.assess(topic, list(items.by_ids(app.db, [animal.item_id]).values()))
    assert again.probability == pytest.approx(animal.probability, abs=1e-4)


@pytest.mark.parametrize("files", [[], ["model.onnx", "tokenizer.json"]])
def test_a_model_that_cannot_load_is_named_once_and_words_go_on(jaguar_app, news, verdicts, tmp_path, caplog, files):
    (tmp_path / "broken").mkdir()
    for name in files:
        (tmp_path / "broken" / name).write_text("not a model")
    news.teach(jaguar_app())
    app = jaguar_app('[learning]\nembeddings = "broken"')
    app.decider.refresh(app.roster.topic("ana", "jaguar"))
    assert verdicts(app, news.items(3, "cats", "jaguar")) == ["alert"] * 3
    assert "alert" not in verdicts(app, news.items(3, "cars", "jaguar"))
    [warning] = [record.message for record in caplog.records if "embeddings" in record.message]
    assert "broken" in warning
