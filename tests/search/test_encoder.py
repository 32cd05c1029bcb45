from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ipse import Soul
from ipse.errors import ModelError
from ipse.models.download import fetch
from ipse.models.encoder import DEFAULT_ENCODER, load_encoder

AWKWARD = ["", " ", "a\0b", "\ufffd", "word " * 200_000, "x" * 10**6, "图书馆"]


def test_any_text_gives_a_unit_vector_whatever_its_batch():
    encoder = load_encoder()
    texts = [*AWKWARD, "I keep bees", "I keep cats"]
    together = encoder.encode(texts)
    assert together.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(together, [encoder.encode([text])[0] for text in texts], atol=1e-5)
    assert encoder.encode([]).shape == (0, encoder.dimensions)


def test_like_meanings_lie_close():
    dog, puppy, tax = load_encoder().encode(["my dog", "our puppy", "a tax return"])
    assert dog @ puppy > dog @ tax + 0.3


def test_a_folder_is_loaded_once_for_all_threads():
    folder = fetch(DEFAULT_ENCODER, ["tokenizer.json", "onnx/model.onnx"], purpose="a test")
    with ThreadPoolExecutor(4) as pool:
        (encoder,) = set(pool.map(load_encoder, [str(folder)] * 4))
    assert (encoder.name, encoder.dimensions, encoder.multilingual) == (str(folder), 384, False)


@pytest.mark.parametrize("name", ["", "a\0b", "../no such", "x" * 5000, "~nobody-at-all/model"])
def test_a_name_that_is_no_repository_is_refused(name):
    with pytest.raises(ModelError, match="neither a folder nor a repository"):
        load_encoder(name)


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(ModelError, match="cannot be loaded"):
        load_encoder(str(tmp_path))


def test_a_text_is_embedded_once_however_many_steps_of_a_turn_read_it(monkeypatch):
    encoder, batches = load_encoder(), []
    run = encoder._run
    monkeypatch.setattr(encoder, "_run", lambda ids: batches.append(ids) or run(ids))
    said = "Which of my hives swarmed in the quince tree?"
    with Soul.open("wren") as soul:
        soul.remember("I keep bees.")
        chat = soul.conversation()
        chat.prepare([{"role": "user", "content": said}])
        chat.observe(said, "The eldest, friend.")
    assert sum(batch.count(encoder._token_ids(said)) for batch in batches) == 1


def test_a_kept_vector_is_the_texts_own_and_cannot_be_spoiled(monkeypatch):
    monkeypatch.setattr("ipse.models.encoder._RECENT", 2)
    encoder, texts = load_encoder(), ["my dog", "a tax return", "my dog", "", "our puppy"]
    for _ in range(2):
        vectors = encoder.encode_once(texts)
        np.testing.assert_allclose(vectors, encoder.encode(texts), atol=1e-5)
        vectors[:] = 0
    assert len(encoder._recent) == 2
    assert encoder.encode_once([]).shape == (0, encoder.dimensions)
