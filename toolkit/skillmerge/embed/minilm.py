"""The default model: all-MiniLM-L6-v2 as int8 ONNX, without PyTorch."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from skillmerge.embed.hub import model_file, opt_out_of_telemetry, snapshot_folder
from skillmerge.errors import SkillmergeError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    from skillmerge.embed.encoder import Vectors

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
WEIGHTS = "onnx/model_quantized.onnx"
MAX_TOKENS = 256
MAX_THREADS = 16


class MiniLM:
    """One text a call: int8 scaling is per call, so a batch would change its vectors."""

    identity = f"{REPOSITORY}@{REVISION}/{WEIGHTS}"

    def embed(self, texts: Sequence[str]) -> Iterator[Vectors]:
        _load()
        if len(texts) == 1:
            yield _embed(texts[0])
            return
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
            yield from pool.map(_embed, texts)


def _embed(text: str) -> Vectors:
    tokenizer, session = _load()
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
    }
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    unit: Vectors = mean / np.sqrt(np.square(mean).sum())
    return unit


@cache
def _load() -> tuple[Tokenizer, InferenceSession]:
    opt_out_of_telemetry()
    vocabulary = model_file(REPOSITORY, REVISION, "tokenizer.json")
    weights = model_file(REPOSITORY, REVISION, WEIGHTS)
    try:
        return _tokenizer(vocabulary), _session(weights)
    except ImportError:
        raise
    except Exception as error:  # neither library has a narrower base class
        raise SkillmergeError(
            f"The embedding model cannot be loaded ({error})",
            path=snapshot_folder(REPOSITORY, REVISION).parent.parent,
            remedy="Delete this folder; the next run downloads the model again.",
        ) from error


def _tokenizer(path: Path) -> Tokenizer:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer


def _session(path: Path) -> InferenceSession:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
