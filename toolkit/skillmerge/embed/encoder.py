"""The encoder: a model behind the vector cache."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING, Protocol

from skillmerge.embed.cache import VectorCache

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from skillmerge.model import Progress

    Vectors = NDArray[np.float32]

# An interrupted run keeps its work up to the last multiple of this.
SAVE_EVERY = 1024
# Far more than any encoder reads; spares the tokenizer a description of megabytes.
MAX_CHARACTERS = 32_000


class Model(Protocol):
    """Turns texts into vectors, each independent of the others in the call."""

    @property
    def identity(self) -> str:
        """Changes whenever the vectors would."""

    def embed(self, texts: Sequence[str]) -> Iterator[Vectors]:
        """One unit vector for each text, in order."""


class Encoder:
    """Embeds texts, and loads the model only for those that the cache lacks."""

    def __init__(self, model: Model, cache: VectorCache) -> None:
        self.model = model
        self._cache = cache

    def encode(self, texts: Sequence[str], progress: Progress | None = None) -> Vectors:
        """One unit row for each text. No texts give an array of shape (0, 0)."""
        import numpy as np

        if not texts:
            return np.zeros((0, 0), dtype=np.float32)
        prefix = f"{self.model.identity}\0".encode(errors="replace")
        readable = [_readable(text) for text in texts]
        keys = [blake2b(prefix + text.encode(), digest_size=16).digest() for text in readable]
        known = self._cache.read(keys)
        missing = {key: text for key, text in zip(keys, readable, strict=True) if key not in known}
        if missing:
            known |= self._embed_and_save(missing, progress)
        rows = bytearray().join(known[key] for key in keys)
        return np.frombuffer(rows, dtype=np.float32).reshape(len(keys), -1)

    def encode_request(self, text: str) -> Vectors:
        """The unit vector of one text. The cache is neither read nor written."""
        (vector,) = self.model.embed([_readable(text)])
        return vector

    def with_model(self, model: Model) -> Encoder:
        """Another model behind the same cache."""
        return Encoder(model, self._cache)

    def _embed_and_save(
        self, texts: dict[bytes, str], progress: Progress | None
    ) -> dict[bytes, bytes]:
        keys = list(texts)
        vectors: dict[bytes, bytes] = {}
        for start in range(0, len(keys), SAVE_EVERY):
            batch = keys[start : start + SAVE_EVERY]
            embedded = self.model.embed([texts[key] for key in batch])
            for key, vector in zip(batch, embedded, strict=True):
                vectors[key] = vector.tobytes()
                if progress:
                    progress("Embedding", len(vectors), len(keys))
            self._cache.write({key: vectors[key] for key in batch})
        return vectors


def _readable(text: str) -> str:
    # JSON and YAML escapes can hold lone surrogates, which tokenizers refuse.
    return text[:MAX_CHARACTERS].encode(errors="replace").decode()
