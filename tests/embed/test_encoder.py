import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from skillmerge.embed import load_encoder
from skillmerge.embed.minilm import REPOSITORY, REVISION, WEIGHTS

TEXTS = ["Search the service logs", "Find errors in log files", "Bake a lemon cake"]
ENCODE = f"""
import sys
from skillmerge.embed import load_encoder
from skillmerge.errors import SkillmergeError
try:
    print(load_encoder().encode({TEXTS}).tobytes().hex(), "onnxruntime" in sys.modules)
except SkillmergeError as error:
    sys.exit(str(error))
"""


@pytest.fixture(autouse=True)
def cache_file(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLMERGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "vectors-1.sqlite"


@pytest.fixture
def empty_hub():
    """A local hub with no models, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def start_encoding(**environment):
    return subprocess.Popen(
        [sys.executable, "-c", ENCODE],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_rows_are_unit_vectors_that_follow_meaning():
    vectors = load_encoder().encode(TEXTS)
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3


def test_a_vector_does_not_depend_on_its_company():
    encoder = load_encoder()
    assert np.array_equal(encoder.encode(TEXTS)[1], encoder.encode_request(TEXTS[1]))


def test_odd_texts_are_embedded():
    vectors = load_encoder().encode(["", "half a pair \ud83d", "word " * 1_000_000, ""])
    assert vectors.shape == (4, 384)
    assert np.isfinite(vectors).all()
    assert len(load_encoder().encode([])) == 0


def test_only_new_texts_are_embedded():
    load_encoder().encode(TEXTS[:2])
    steps = []
    load_encoder().encode(TEXTS + TEXTS, lambda *step: steps.append(step))
    assert steps == [("Embedding", 1, 1)]


def test_a_request_is_not_stored(cache_file):
    load_encoder().encode_request("a private question")
    assert not cache_file.exists()


def test_a_full_cache_spares_loading_the_model():
    expected = load_encoder().encode(TEXTS).tobytes().hex()
    assert start_encoding().communicate()[0].split() == [expected, "False"]


@pytest.mark.parametrize("damage", [lambda old: b"junk" * 2000, lambda old: old[:5000]])
def test_a_damaged_cache_is_rebuilt(cache_file, damage, caplog):
    before = load_encoder().encode(TEXTS)
    cache_file.write_bytes(damage(cache_file.read_bytes()))
    assert np.array_equal(load_encoder().encode(TEXTS), before)
    assert "damaged" in caplog.text
    steps = []
    load_encoder().encode(TEXTS, lambda *step: steps.append(step))
    assert steps == []


def test_a_changed_vector_is_computed_again(cache_file):
    before = load_encoder().encode(TEXTS)
    with closing(sqlite3.connect(cache_file)) as database, database:
        database.execute("UPDATE vectors SET vector = zeroblob(1536)")
    assert np.array_equal(load_encoder().encode(TEXTS), before)


def test_a_cache_that_cannot_be_written_warns_once(cache_file, caplog):
    cache_file.parent.write_text("a file where the folder should be")
    assert load_encoder().encode(TEXTS).shape == (3, 384)
    assert caplog.text.count("SKILLMERGE_CACHE") == 1


def test_runs_can_share_a_cache():
    load_encoder().encode_request("fetch the model first")
    results = [run.communicate() for run in [start_encoding() for _ in range(3)]]
    assert len({output.split()[0] for output, _ in results}) == 1
    assert [errors for _, errors in results] == [""] * 3


def test_a_model_on_disk_is_not_looked_up(empty_hub):
    address, asked = empty_hub
    load_encoder().encode_request("fetch the model first")
    assert start_encoding(HF_ENDPOINT=address).communicate()[0].endswith("True\n")
    assert asked == []


def test_no_model_and_no_hub_gives_one_message(empty_hub, tmp_path):
    run = start_encoding(HF_ENDPOINT=empty_hub[0], HF_HUB_CACHE=str(tmp_path / "hub"))
    errors = run.communicate()[1]
    assert errors.count("could not be downloaded") == 1
    assert "Run once with access" in errors
    assert "Traceback" not in errors


def test_a_damaged_model_names_the_folder_to_delete(tmp_path):
    snapshot = tmp_path / f"models--{REPOSITORY.replace('/', '--')}" / "snapshots" / REVISION
    (snapshot / "onnx").mkdir(parents=True)
    for name in ("tokenizer.json", WEIGHTS):
        (snapshot / name).write_text("cut short")
    assert "Delete this folder" in start_encoding(HF_HUB_CACHE=str(tmp_path)).communicate()[1]
