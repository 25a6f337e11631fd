"""Model files from the Hugging Face cache. The network is used only for a missing file."""

import logging
import os
from pathlib import Path

from skillmerge.errors import SkillmergeError


def opt_out_of_telemetry() -> None:
    """Call before importing onnxruntime, whose usage reports start at import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def snapshot_folder(repository: str, revision: str) -> Path:
    # The cache's documented layout. Asking huggingface_hub would import its HTTP client.
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots", revision)


def model_file(repository: str, revision: str, name: str) -> Path:
    """The file on disk, downloaded with a progress bar on stderr if it is not there."""
    path = snapshot_folder(repository, revision) / name
    if path.is_file():
        return path
    from huggingface_hub import hf_hub_download

    # The hub logs every retry; the error below says it once.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # from the hub, its HTTP client or the disk
        unwritable = isinstance(error, OSError) and error.filename is not None
        raise SkillmergeError(
            f"The embedding model {repository} is not on disk and could not be downloaded"
            + (f" ({error})" if unwritable else ""),
            path=snapshot_folder(repository, revision).parent.parent,
            remedy="Set HF_HOME to a writable folder."
            if unwritable
            else "Run once with access to huggingface.co (23 MB; HF_ENDPOINT names a mirror), "
            "or copy this folder from a machine that has it.",
        ) from error
