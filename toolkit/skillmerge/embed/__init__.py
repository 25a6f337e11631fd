"""Text to unit vectors, cached by content and model."""

from skillmerge.embed.encoder import Encoder, load_encoder

__all__ = ["Encoder", "load_encoder"]
