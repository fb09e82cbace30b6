"""One versioned, pickle-free file for a fitted model: a NumPy .npz with a JSON description inside."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

import ncem_bench
from ncem_bench.data.definitions import require_file
from ncem_bench.errors import InputError
from ncem_bench.files import StrPath, atomic_path
from ncem_bench.saving.codec import Decoder, Encoder

FORMAT = 2
_LARGEST_BYTES = 8 << 30
_DAMAGE = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    EOFError,
    RuntimeError,
    MemoryError,
    zipfile.BadZipFile,
    zlib.error,
)


def save_model(model: Any, path: StrPath) -> None:
    """Write a fitted estimator of this package, or a Pipeline around one, to `path`."""
    if isinstance(model, str | Path):
        raise ValueError("The model comes first: save_model(model, path).")
    encoder = Encoder()
    tree = encoder.encode(model)
    check_is_fitted(getattr(model, "pipeline", model))
    header = {
        "format": FORMAT,
        "written_by": f"ncem-bench {ncem_bench.__version__}",
        "arrays": len(encoder.arrays),
    }
    description = np.frombuffer(json.dumps({**header, "model": tree}).encode(), np.uint8)
    with atomic_path(path) as partial, partial.open("wb") as stream:
        np.savez_compressed(stream, *encoder.arrays, description=description)


def load_model(path: StrPath) -> Any:
    """Read a file from `save_model` or `ncem train`. No code in the file is ever run."""
    require_file(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _LARGEST_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {_LARGEST_BYTES >> 30} GiB.")
        with np.load(path, allow_pickle=False) as stored:
            description = json.loads(stored["description"].tobytes())
            if description["format"] > FORMAT:
                raise InputError(
                    f"{path} has format {description['format']}, which needs a newer ncem-bench."
                )
            arrays = [stored[f"arr_{place}"] for place in range(description["arrays"])]
        decoder = Decoder(arrays, description["format"])
        model = decoder.decode(description["model"])
        for restored in decoder.objects:
            _use_available_device(restored)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a model file, or is damaged ({error}). Make one with `ncem train` or save_model."
        ) from error
    return model


def _use_available_device(model: Any) -> None:
    if getattr(model, "device", "cpu") != "cpu":
        from ncem_bench.models._nn.ops import resolve_device

        try:
            resolve_device(model.device)
        except ValueError:
            model.device = "cpu"
