"""Any sentence-transformers model, by name or folder, through the `st` extra."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillmerge.embed.hub import opt_out_of_telemetry
from skillmerge.errors import SkillmergeError

if TYPE_CHECKING:
    from skillmerge.embed.encoder import Vectors


class SentenceModel:
    """Never runs a model's own code, and stays offline once the model is on disk."""

    def __init__(self, name: str) -> None:
        if find_spec("sentence_transformers") is None:
            raise SkillmergeError(
                f"The model {name} needs sentence-transformers, which is not installed",
                remedy="Run pip install sentence-transformers, or use the default model.",
            )
        opt_out_of_telemetry()
        self._name = os.path.expanduser(name)

    @cached_property
    def identity(self) -> str:
        if self._folder() is None:
            _ = self._model  # downloads it
        folder = self._folder() or Path(self._name)
        files = [(path, path.stat()) for path in sorted(folder.rglob("*")) if path.is_file()]
        return repr([self._name, *((str(p), s.st_size, s.st_mtime_ns) for p, s in files)])

    def embed(self, texts: Sequence[str]) -> Iterator[Vectors]:
        # One text a call: padding to a batch changes a vector's last digits.
        for text in texts:
            vector = self._model.encode(text, normalize_embeddings=True, show_progress_bar=False)
            yield vector.astype("float32")

    def _folder(self) -> Path | None:
        if os.path.isdir(self._name):
            return Path(self._name).resolve()
        from huggingface_hub import try_to_load_from_cache

        home = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
        for repository in (self._name, f"sentence-transformers/{self._name}"):
            for name in ("modules.json", "config.json"):
                try:
                    found = try_to_load_from_cache(repository, name, cache_dir=home)
                except ValueError:  # not a repository's name
                    return None
                if isinstance(found, str):
                    return Path(found).parent
        return None

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        folder = self._folder()
        try:
            if folder is not None:
                _refuse_own_code(folder)
                import_module("transformers.utils.logging").disable_progress_bar()
                try:
                    return SentenceTransformer(
                        self._name, trust_remote_code=False, local_files_only=True
                    )
                except OSError:
                    pass  # a download that was cut short resumes below
            return SentenceTransformer(self._name, trust_remote_code=False)
        except Exception as error:  # from the hub, transformers, PyTorch or the disk
            cause = str(error).strip().partition("\n")[0]
            raise SkillmergeError(
                f"The model {self._name} cannot be loaded ({cause})",
                remedy="Give a folder that holds a sentence-transformers model, or the name of "
                "one on huggingface.co and run once with access to it.",
            ) from error


def _refuse_own_code(folder: Path) -> None:
    # Some releases of sentence-transformers trust the code in any local folder.
    listing = folder / "modules.json"
    for module in json.loads(listing.read_bytes()) if listing.is_file() else []:
        if not module["type"].startswith("sentence_transformers."):
            raise ValueError(f"it would run its own code, {module['type']}")
