"""Text to unit vectors, cached by content and model."""

from skillmerge.embed.cache import VectorCache, cache_folder
from skillmerge.embed.encoder import Encoder

__all__ = ["Encoder", "load_encoder"]


def load_encoder(model: str | None = None) -> Encoder:
    """The default MiniLM, or a sentence-transformers model by name or folder."""
    cache = VectorCache(cache_folder() / "vectors-1.sqlite")
    if model is None:
        from skillmerge.embed.minilm import MiniLM

        return Encoder(MiniLM(), cache)
    from skillmerge.embed.sentence_model import SentenceModel

    return Encoder(SentenceModel(model), cache)
