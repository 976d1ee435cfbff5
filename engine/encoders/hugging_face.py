"""The family of Hugging Face encoders and decoders. Only `load` pays for importing torch."""

import gc
import hashlib
import sys
from collections.abc import Sequence
from pathlib import Path

from engine.encoders.model_folder import read_folder
from engine.encoders.protocol import Encoder, EncoderEntry
from engine.jobs import Job, Progress

FAMILY = "hugging-face"
_BLOCK_BYTES = 2**23


def claims(path: Path) -> bool:
    return path.is_dir()


def describe(path: Path) -> EncoderEntry:
    folder = read_folder(path)

    def setting(*names: str) -> object:
        return next((folder.config[name] for name in names if name in folder.config), None)

    layers = setting("num_hidden_layers", "n_layer", "n_layers", "num_layers")
    width = setting("hidden_size", "n_embd", "dim", "d_model")
    kind = f"Hugging Face model ({setting('model_type') or 'unknown type'})"
    if layers and width:
        kind += f", {layers} layers, {width} dimensions"
    # A hub cache keeps a model in models--owner--name/snapshots/<commit>.
    in_cache = path.parent.name == "snapshots"
    name = path.parent.parent.name.rsplit("--", 1)[-1] if in_cache else path.name
    n_bytes = sum(file.stat().st_size for file in folder.files)
    return EncoderEntry(name, FAMILY, path, kind, n_bytes, default_pooling=folder.pooling)


def _fingerprint(files: Sequence[Path]) -> Job[str]:
    digest = hashlib.sha256()
    done, total = 0, sum(path.stat().st_size for path in files)
    for path in files:
        digest.update(f"{path.name}\0{path.stat().st_size}\0".encode())
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                digest.update(block)
                done += len(block)
                yield Progress("Reading the model's files", done, total, in_bytes=True)
    return digest.hexdigest()


def _import_libraries() -> Job[None]:
    """Import torch and transformers, then put their objects out of the collector's sight.

    Walking that many objects would stall the window at every full collection.
    """
    if "engine.encoders.transformer" in sys.modules:
        return
    step = Progress("Starting the model libraries, which takes a few seconds")
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield step
        import torch  # noqa: F401

        gc.freeze()
        yield step
        import engine.encoders.transformer  # noqa: F401

        gc.freeze()
    finally:
        if was_enabled:
            gc.enable()


def load(path: Path, *, device: str) -> Job[Encoder]:
    folder = read_folder(path)
    fingerprint = yield from _fingerprint(folder.files)
    yield from _import_libraries()
    from engine.encoders.transformer import load_transformer

    return (yield from load_transformer(folder, fingerprint, device=device))
