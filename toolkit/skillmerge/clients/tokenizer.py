"""Counting with a real tokenizer."""

import logging
from pathlib import Path

from skillmerge.clients.cost import Count
from skillmerge.embed.hub import opt_out_of_telemetry
from skillmerge.errors import SkillmergeError


def load_tokenizer(name: str) -> Count:
    """From a tokenizer.json, a folder that holds one, or a model's name on the Hugging Face hub."""
    opt_out_of_telemetry()
    from tokenizers import Tokenizer

    path = Path(name, "tokenizer.json") if Path(name).is_dir() else Path(name)
    try:
        local = path.exists() or path.suffix == ".json"
        tokenizer = Tokenizer.from_file(str(path) if local else _downloaded(name))
    except Exception as error:  # neither library has a narrower base class
        raise SkillmergeError(
            f"The tokenizer cannot be loaded ({str(error).strip().splitlines()[0]})",
            path=name,
            remedy="Name a tokenizer.json, or a hub model with one, such as openai-community/gpt2.",
        ) from error
    tokenizer.no_truncation()
    tokenizer.no_padding()

    def count(text: str) -> int:
        readable = text.encode(errors="replace").decode()
        return len(tokenizer.encode_batch_fast([readable], add_special_tokens=False)[0])

    return count


def _downloaded(name: str) -> str:
    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    return hf_hub_download(name, "tokenizer.json")
