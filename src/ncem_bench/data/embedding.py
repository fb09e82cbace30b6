"""Pretrained sentence embeddings, through the optional package sentence-transformers."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ncem_bench.errors import InputError
from ncem_bench.files import atomic_path, cache_home, can_write_in, folder_sha256


def revision_of(model: str) -> str:
    """The commit of a model on the hub, or the checksum of a folder."""
    if Path(model).expanduser().is_dir():
        return folder_sha256(Path(model).expanduser())
    _require_package()
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, "config.json")).parent.name
    except Exception as error:
        raise InputError(
            f"The embedding '{model}' is neither a folder nor a model that could be downloaded "
            f"({type(error).__name__}). Give its full name, such as sentence-transformers/all-MiniLM-L6-v2."
        ) from error


def embed(texts: dict[str, list[str]], model: str, revision: str, progress: bool = False) -> np.ndarray:
    """Each column's embeddings at unit length, side by side. A row's does not depend on the other rows."""
    encoder = _load(model, revision)
    return np.hstack(
        [
            encoder.encode(column, normalize_embeddings=True, show_progress_bar=progress)
            for column in texts.values()
        ]
    )


def embed_once(texts: dict[str, list[str]], model: str, revision: str) -> np.ndarray:
    """As `embed`, but kept on disk, since it can take many minutes."""
    key = hashlib.sha256(json.dumps([revision, list(texts.values())]).encode()).hexdigest()
    path = cache_home() / "ncem-bench" / "embeddings" / f"{key}.npy"
    if path.exists():
        return np.load(path)
    embeddings = embed(texts, model, revision, progress=True)
    if can_write_in(path.parent):
        with atomic_path(path) as partial:
            np.save(partial, embeddings)
    return embeddings


def _require_package() -> Any:
    try:
        import sentence_transformers
    except ImportError as error:
        raise InputError(
            '`embedding` needs sentence-transformers: pip install "ncem-bench[embedding]".'
        ) from error
    return sentence_transformers


@cache
def _load(model: str, revision: str) -> Any:
    folder = Path(model).expanduser()
    if folder.is_dir() and folder_sha256(folder) != revision:
        raise InputError(
            f"{folder} no longer holds the embedding that this model was trained with. Restore it."
        )
    place = (
        {"model_name_or_path": str(folder)}
        if folder.is_dir()
        else {"model_name_or_path": model, "revision": revision}
    )
    return _require_package().SentenceTransformer(**place, trust_remote_code=False)
