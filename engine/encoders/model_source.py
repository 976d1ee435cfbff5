"""A Hugging Face model that is loaded only when the cache cannot answer."""

import gc
import json
import os
import sys
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from engine.encoders.cache import Cache, key_of
from engine.encoders.model_folder import ModelFolder
from engine.encoders.protocol import versions_of
from engine.encoders.recipe import RECIPE_VERSION, Facts
from engine.encoders.stamps import Watch, stamp_of
from engine.errors import EncoderError
from engine.jobs import Job, Progress

if TYPE_CHECKING:
    from engine.encoders.transformer import Transformer


def _import_torch() -> None:
    """Import torch with threads that soon sleep when they wait, unless the user has chosen.

    By default GNU OpenMP's spin for milliseconds. If another program wants a core, they then keep
    it from the very thread that they wait for, and a small batch takes four times as long.
    """
    ours = not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys()
    if ours:
        os.environ["GOMP_SPINCOUNT"] = "10000"
    try:
        import torch  # noqa: F401
    finally:
        if ours:
            del os.environ["GOMP_SPINCOUNT"]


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
        _import_torch()
        gc.freeze()
        yield step
        import engine.encoders.transformer  # noqa: F401

        gc.freeze()
    finally:
        if was_enabled:
            gc.enable()


@dataclass
class ModelSource:
    """`device` is the request, such as "auto". `watch` has the files as they were fingerprinted."""

    folder: ModelFolder
    fingerprint: str
    watch: Watch
    device: str
    cache: Cache
    _model: "Transformer | None" = None

    def key(self, *parts: object) -> bytes:
        """Return a cache key that holds for this content, this recipe and these libraries only."""
        versions = versions_of("numpy", "torch", "transformers", "tokenizers")
        return key_of(RECIPE_VERSION, self.fingerprint, versions, *parts)

    def facts(self) -> Job[Facts]:
        key = self.key("facts", self.device)
        if self._model is None and (known := self.cache.get([key])):
            return Facts(*json.loads(known[key]))
        return (yield from self.model()).facts

    def model(self) -> Job["Transformer"]:
        if self._model is None:
            yield from _import_libraries()
            from engine.encoders.transformer import load_transformer

            model = yield from load_transformer(self.folder, device=self.device)
            if not (yield from self.watch.unchanged(self.folder.files)):
                raise self._changed()
            self._model = model
            self.keep({})
        return self._model

    def keep(self, values: dict[bytes, bytes]) -> None:
        """Cache what the loaded model gave. Its weights may be mapped from a file that changes."""
        if stamp_of(self.folder.files).key != self.watch.stamp.key:
            raise self._changed()
        if self._model:
            facts = json.dumps(astuple(self._model.facts)).encode()
            self.cache.put({**values, self.key("facts", self.device): facts})

    def _changed(self) -> EncoderError:
        return EncoderError(
            f"The files in {self.folder.path} changed while they were being read.",
            remedy="Run it again once they are complete.",
        )
