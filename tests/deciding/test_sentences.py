import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from alertd import Alertd, Item
from alertd.deciding import sentence_models, trainer
from alertd.deciding.sentences import Sentences, opening
from alertd.jobs import embedding
from alertd.jobs.embedding import embed
from alertd.store import items, models, votes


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


@pytest.fixture
def embedded(monkeypatch):
    """Lists each text that the model is run on, with whether the intake's turn was free then."""
    texts, real = [], Sentences.embed

    def watch(self, model, new):
        turn = self._workspace.lock("intake")
        with ThreadPoolExecutor(1) as other:
            is_free = other.submit(lambda: turn.acquire(wait=False) and turn.release() is None).result()
        texts.extend((text, is_free) for text in new)
        return real(self, model, new)

    monkeypatch.setattr(Sentences, "embed", watch)
    return texts


def fitted_with(app):
    app.decider.refit()
    return models.get(app.db, app.roster.topic("ana", "jaguar").id).embeddings


def test_a_learned_topic_gets_vectors_for_its_own_sources_before_the_turn(default_model, jaguar_app, news, embedded):
    app = jaguar_app('sources = ["wire"]')
    app.ingest(news.day(others=2), "wire")
    assert embedded == []
    news.teach(app, days=2, others=2)
    app.ingest([Item("https://a.example/1", "Only the blog has this")], "blog")
    app.ingest([Item("https://a.example/2", "The  wire has this")], "wire")
    texts, were_free = zip(*embedded, strict=True)
    assert "The wire has this" in texts and "Only the blog has this" not in texts
    assert all(were_free) and len(set(texts)) == len(texts) and fitted_with(app) == default_model


def test_a_new_process_runs_the_model_only_on_voted_texts_that_have_changed(default_model, jaguar_app, news, embedded):
    news.teach(app := jaguar_app(), days=2, others=2)
    fitted_with(app)
    voted = votes.of_topic(app.db, app.roster.topic("ana", "jaguar").id, app.roster.user("ana").id, 100)[0].stored
    app.ingest([replace(voted.item, title="Now it says something else")], "wire")
    embedded.clear()
    with Alertd.open(app.roster.config.path) as fresh:
        fresh.decider.examples(fresh.roster.topic("ana", "jaguar"))
    assert {text for text, _ in embedded} == {opening(voted.item), "jaguar"}


def test_an_edit_while_the_model_runs_leaves_no_vector_of_the_old_text(default_model, jaguar_app, monkeypatch):
    app, old = jaguar_app(), Item("https://a.example/1", "Jaguar cubs born")
    new, sentences = replace(old, title="Jaguar recalls its cars"), Sentences(app)
    [id], real = [decision.item_id for decision in app.ingest([old], "wire")], sentences.embed
    monkeypatch.setattr(sentences, "embed", lambda *asked: (app.ingest([new], "wire"), real(*asked))[1])
    sentences.of_stored(default_model, {id: old})
    assert (Sentences(app).of_versions(default_model, {id: new})[id] == embed(default_model, [new.title])[0]).all()


@pytest.mark.parametrize("more", ['[learning]\nembeddings = "none"', 'language = "de"'])
def test_words_alone_serve_when_asked_for_and_in_other_languages(default_model, jaguar_app, news, embedded, more):
    news.teach(app := jaguar_app(more), days=2, others=2)
    assert embedded == [] and fitted_with(app) == ""


def test_the_default_model_sends_nothing_through_a_broker(default_model, jaguar_app, news, server):
    app = jaguar_app(f'[cluster]\nbroker = "redis://127.0.0.1:{server.server_port}"')
    news.teach(app, days=2, others=2)
    assert fitted_with(app) == default_model and not server.requests


def test_a_passing_failure_refits_nothing(default_model, jaguar_app, news, verdicts, monkeypatch, cli):
    news.teach(app := jaguar_app(), others=8)
    app.decider.refit()
    monkeypatch.setattr(trainer.Trainer, "_fit", lambda *_: pytest.fail("it was refitted"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(embedding, "_encoder", lambda _: 1 / 0)
        for _ in range(2):
            assert verdicts(app, news.items(3, "cats", "jaguar")) == ["alert"] * 3
        assert "Learning from words alone" in cli("status").stdout
    monkeypatch.setattr(sentence_models, "RETRY_SECONDS", 0)
    assert verdicts(app, news.items(3, "cats", "jaguar")) == ["alert"] * 3
    assert "words alone" not in cli("status").stdout


@pytest.mark.parametrize("hangs", [False, True])
def test_without_the_hub_alerts_go_on_and_status_says_so(jaguar_app, news, server, tmp_path, hangs):
    def alertd(*arguments, input=""):
        command = [sys.executable, "-m", "alertd", "--config", tmp_path / "config.toml", *arguments]
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        env |= {"HF_HOME": str(tmp_path / "hub"), "HF_ENDPOINT": server.origin}
        return subprocess.run(command, input=input, env=env, capture_output=True, text=True, check=True).stdout

    def ingest(number):
        alertd("ingest", "-", "--source", "wire", input=json.dumps({"id": number, "title": f"A jaguar, {number}"}))

    app, done, listing = jaguar_app(), threading.Event(), "/api/models/Xenova/all-MiniLM-L6-v2/tree/main"
    if hangs:
        server.route(listing, lambda _: done.wait())
    try:
        ingest(1)
        assert not server.requests and "words alone" not in alertd("status")
        app.vote("ana", "jaguar", 1, True)
        ingest(2)
        ingest(3)
    finally:
        done.set()
    assert len(server.asked(listing)) == 1 and len(alertd("alerts", "--json").splitlines()) == 3
    assert ("has not finished" if hangs else "Learning from words alone: cannot use") in alertd("status")
