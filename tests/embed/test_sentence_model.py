import json
from importlib.util import find_spec

import pytest

from skillmerge.embed import load_encoder
from skillmerge.errors import SkillmergeError

HAS_EXTRA = find_spec("sentence_transformers") is not None
needs_extra = pytest.mark.skipif(not HAS_EXTRA, reason="needs the st extra")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLMERGE_CACHE", str(tmp_path / "cache"))


@pytest.mark.st
@needs_extra
def test_the_default_agrees_with_sentence_transformers():
    texts = [
        "loki-logs: Query service logs in Loki with LogQL.",
        "Refund part of an order across two ledgers. " * 40,
        "Réinitialiser l'environnement de recette",
    ]
    default = load_encoder().encode(texts)
    original = load_encoder("sentence-transformers/all-MiniLM-L6-v2").encode(texts)
    agreement = (default * original).sum(axis=1)
    assert agreement.min() > 0.97
    assert (default != original).any(), "each model has its own cache entries"


@pytest.mark.st
@needs_extra
def test_a_model_with_its_own_code_is_refused(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "modules.json").write_text(json.dumps([{"path": "", "type": "custom.Module"}]))
    with pytest.raises(SkillmergeError, match="its own code"):
        load_encoder(str(folder)).encode(["text"])


@pytest.mark.skipif(HAS_EXTRA, reason="needs an install without the st extra")
def test_a_missing_extra_is_named():
    with pytest.raises(SkillmergeError, match="needs sentence-transformers"):
        load_encoder("any/model")
