import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ipse import ModelError
from ipse.models import entailment
from ipse.models.entailment import Entailer, load_entailer

LONG = "The train was late again. " * 55 + "Nobody minded."
# From transformers, on the original weights. The long one reaches the logarithmic buckets.
REFERENCE = {
    ("A man is eating pizza.", "A man is hungry."): [0.127, 0.872, 0.001],
    ("The café opens at nine.", "The café opens early."): [0.861, 0.138, 0.001],
    (LONG, "People were patient."): [0.004, 0.994, 0.002],
}


def test_probabilities_match_the_original_model():
    found = load_entailer().probabilities(list(REFERENCE))
    assert found == pytest.approx(np.array(list(REFERENCE.values())), abs=0.05)


def test_threads_share_one_model_and_get_the_same_answer():
    pair = ("A dog runs.", "An animal moves.")
    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(lambda _: load_entailer(), range(4)))
        answers = list(pool.map(lambda model: model.probabilities([pair]).tolist(), models))
    assert all(model is models[0] for model in models)
    assert answers == [answers[0]] * 4


def test_a_control_token_in_a_text_is_dropped():
    plain, marked = load_entailer().probabilities(
        [("A dog runs.", "It moves."), ("[CLS]A dog runs.[SEP]", "It moves.")]
    )
    assert marked.tolist() == plain.tolist()


def test_no_pairs_and_empty_texts_give_whole_rows():
    assert load_entailer().probabilities([]).shape == (0, 3)
    assert load_entailer().probabilities([("", "\ufffd")]).sum() == pytest.approx(1)


def test_a_damaged_download_is_named_and_not_installed(tmp_path, monkeypatch):
    monkeypatch.setenv("IPSE_CACHE", str(tmp_path))
    monkeypatch.setattr(entailment, "_loaded", [])
    source = tmp_path / entailment.ENTAILER.replace("/", "--")
    source.mkdir()
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (source / name).write_text(json.dumps({}))
    with pytest.raises(ModelError, match="cannot be converted; delete that folder"):
        load_entailer()
    assert not list(tmp_path.glob("*/model.onnx"))


def test_a_damaged_model_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"delete .* to fetch it afresh"):
        Entailer(tmp_path)
