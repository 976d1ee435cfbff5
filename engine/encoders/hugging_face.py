"""The family of Hugging Face encoders and decoders. Torch is imported only to run one."""

from collections.abc import Sequence
from pathlib import Path

from engine.encoders.cache import Cache
from engine.encoders.cached_encoder import CachedEncoder
from engine.encoders.model_folder import read_folder
from engine.encoders.model_source import ModelSource
from engine.encoders.protocol import Encoder, EncoderEntry
from engine.encoders.stamps import fingerprint_of, watch
from engine.jobs import Job

FAMILY = "hugging-face"


def claims(path: Path) -> bool:
    return path.is_dir()


def describe(path: Path) -> EncoderEntry:
    folder = read_folder(path)
    layers, setting = folder.n_layers, folder.setting
    width = setting("hidden_size", "n_embd", "dim", "d_model")
    kind = f"Hugging Face model ({setting('model_type') or 'unknown type'})"
    if layers and width:
        kind += f", {layers} layers, {width} dimensions"
    # A hub cache keeps a model in models--owner--name/snapshots/<commit>.
    in_cache = path.parent.name == "snapshots"
    name = path.parent.parent.name.rsplit("--", 1)[-1] if in_cache else path.name
    n_bytes = sum(file.stat().st_size for file in folder.files)
    return EncoderEntry(
        name,
        FAMILY,
        path,
        kind,
        n_bytes,
        default_pooling=folder.pooling,
        n_layers=layers,
        n_tokens=int(folder.config.get("vocab_size") or 0),
    )


def files(path: Path) -> Sequence[Path]:
    return read_folder(path).files


def fingerprint(path: Path, cache: Cache) -> Job[str]:
    return fingerprint_of(read_folder(path).files, cache)


def load(path: Path, *, device: str, cache: Cache | None = None) -> Job[Encoder]:
    folder, cache = read_folder(path), cache or Cache(None)
    seen = yield from watch(folder.files)
    content = seen.content or (yield from fingerprint_of(folder.files, cache))
    return CachedEncoder(ModelSource(folder, content, seen, device, cache))
