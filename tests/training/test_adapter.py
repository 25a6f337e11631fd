"""The adapter as it is trained, in PyTorch, against the adapter as it is run."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from helpers import SAMPLE
from skillmerge.detect.judge import ADAPTER
from skillmerge.detect.profiles import profile_of
from skillmerge.embed.minilm import MiniLM
from skillmerge.registry import load_registry

pytestmark = pytest.mark.st
TRAINING = Path(__file__).parents[2] / "training"


@pytest.fixture
def adapter(monkeypatch):
    pytest.importorskip("sentence_transformers")
    pytest.importorskip("onnx")
    monkeypatch.syspath_prepend(TRAINING)
    return import_module("adapter")


def on_onnx(file, texts):
    return np.array(list(MiniLM(file).embed(texts)))


def test_the_shipped_adapter_gives_the_trained_models_vectors_on_onnx(adapter):
    texts = [profile_of(entry).gist for entry in load_registry(SAMPLE).entries[:20]]
    trained = adapter.adapted_model(adapter.ROUNDS[-1].tokens, ADAPTER).encode(texts)
    run = on_onnx(ADAPTER, texts)
    assert (trained * run).sum(axis=1).min() > 0.98
    assert np.abs(trained @ trained.T - run @ run.T).mean() < 0.02
    assert (trained * on_onnx(None, texts)).sum(axis=1).mean() < 0.9


def test_training_follows_the_labels_and_the_seed_and_survives_export(adapter, tmp_path):
    texts = ["lint go", "check ruby style", "lint go docs"]
    targets = {(texts[0], texts[1]): 1, (texts[0], texts[2]): 0}
    for name in ("one.npz", "again.npz"):
        model = adapter.train([targets] * 12, adapter.Round(tokens=8, rate=3e-3), seed=0)
        adapter.export(model, tmp_path / name)
    assert (tmp_path / "one.npz").read_bytes() == (tmp_path / "again.npz").read_bytes()
    before, after = on_onnx(None, texts), on_onnx(tmp_path / "one.npz", texts)
    assert before[0] @ before[1] < before[0] @ before[2]
    assert after[0] @ after[1] > after[0] @ after[2]
    assert (model.encode(texts) * after).sum(axis=1).min() > 0.97


def test_no_skill_of_the_sample_is_a_written_example():
    examples = (TRAINING / "examples.yaml").read_text(encoding="utf-8")
    for entry in load_registry(SAMPLE).entries:
        assert f" {entry.name}:" not in examples
        assert entry.description[:40] not in examples
