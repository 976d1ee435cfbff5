"""Running a Hugging Face model. Importing this module imports torch and transformers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import transformers
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from engine.encoders.device import Device, choose_device
from engine.encoders.model_folder import ModelFolder
from engine.encoders.pooling import load_heads, pool
from engine.encoders.protocol import Encoding, Provenance, Reading, Text, versions_of
from engine.encoders.tokens import tokenise
from engine.errors import EncoderError, first_line
from engine.jobs import Job, Progress

# A batch is also the longest wait for Cancel: about half a second for BERT on two cores.
CPU_BATCH_TOKENS = 512
GPU_BATCH_TOKENS = 8192
_TEXTS_PER_STEP = 100
_UNUSED_WEIGHTS = ("pooler.", "decoder.")
_NEVER_ONLINE_NOR_FOREIGN_CODE = {"local_files_only": True, "trust_remote_code": False}


def _load_weights(folder: ModelFolder) -> PreTrainedModel:
    model, report = AutoModel.from_pretrained(
        folder.path,
        dtype=torch.float32,
        weights_only=True,
        output_loading_info=True,
        **_NEVER_ONLINE_NOR_FOREIGN_CODE,
    )
    if model.main_input_name != "input_ids" or hasattr(model, "vision_model"):
        raise EncoderError(
            f"The model in {folder.path} ({model.config.model_type}) is not for text."
        )
    two_stacks = hasattr(model, "encoder") and hasattr(model, "decoder")
    unused = _UNUSED_WEIGHTS if two_stacks else _UNUSED_WEIGHTS[:1]
    # transformers fills absent weights with random numbers, which would give a plausible d.
    if absent := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        raise EncoderError(
            f"The weights in {folder.path} do not fit its config.json: {len(absent)} are missing, "
            f"such as {absent[0]}.",
            remedy="Copy the model again.",
        )
    return (model.get_encoder() if two_stacks else model).eval()


def load_transformer(folder: ModelFolder, fingerprint: str, *, device: str) -> Job["Transformer"]:
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    # Progress bars also crash a windowed build, which has no standard error.
    transformers.logging.disable_progress_bar()
    chosen = choose_device(device)
    step = Progress("Loading the model", device=chosen.label)
    model_type = folder.config.get("model_type")
    if "auto_map" in folder.config and model_type not in transformers.CONFIG_MAPPING:
        raise EncoderError(
            f"The model in {folder.path} needs program code of its own, which Skewscope never runs."
        )
    try:
        yield step
        model = _load_weights(folder).to(chosen.id)
        yield step
        tokenizer = AutoTokenizer.from_pretrained(folder.path, **_NEVER_ONLINE_NOR_FOREIGN_CODE)
        heads = load_heads(folder.heads).to(chosen.id)
    except (EncoderError, MemoryError):
        raise
    except Exception as error:  # each of three libraries has its own errors for a damaged file
        raise EncoderError(
            f"The model in {folder.path} cannot be loaded: {first_line(error)}",
            remedy="Check that its files are complete.",
        ) from error
    # Without its vocabulary file a tokenizer still loads, knowing only its special tokens.
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 1:
        raise EncoderError(
            f"The tokenizer in {folder.path} has no vocabulary.",
            remedy="It needs tokenizer.json or a vocabulary file such as vocab.txt.",
        )
    batch_tokens = CPU_BATCH_TOKENS if chosen.id == "cpu" else GPU_BATCH_TOKENS
    return Transformer(folder, model, tokenizer, heads, chosen, fingerprint, batch_tokens)


@dataclass
class Transformer:
    folder: ModelFolder
    model: PreTrainedModel
    tokenizer: Any
    heads: torch.nn.Module
    device: Device
    fingerprint: str
    batch_tokens: int

    def encode(self, texts: Sequence[Text], *, pooling: str = "") -> Job[Encoding]:
        pooling = pooling or self.folder.pooling
        readings: dict[Text, Reading] = {}
        for start in range(0, len(texts), _TEXTS_PER_STEP):
            yield Progress("Splitting texts into tokens", start, len(texts))
            readings |= {text: self._read(text) for text in texts[start : start + _TEXTS_PER_STEP]}
        sequences: list[Any] = list(dict.fromkeys(r.key for r in readings.values() if r.usable))
        vectors: dict[object, np.ndarray] = {}
        for batch in self._batches(sequences):
            yield Progress("Encoding texts", len(vectors), len(sequences), device=self.device.label)
            vectors.update(zip(batch, self._embed(batch, pooling), strict=True))
        blank = np.zeros_like(next(iter(vectors.values()), np.zeros(1)))
        matrix = np.stack([vectors.get(reading.key, blank) for reading in readings.values()])
        versions = versions_of("numpy", "torch", "transformers")
        provenance = Provenance(self.fingerprint, pooling, self.device.label, "float32", versions)
        return Encoding(matrix, readings, provenance, tuple(self._warnings(pooling)))

    def _warnings(self, pooling: str) -> Iterator[str]:
        if pooling == "first" and any(getattr(m, "is_causal", False) for m in self.model.modules()):
            yield (
                "This model reads left to right, so its first token has seen nothing of the rest: "
                "“first” pooling ignores most of each text."
            )
        if self.folder.prompt:
            yield f"The model puts “{self.folder.prompt}” before every text."

    @property
    def _max_tokens(self) -> int:
        positions = getattr(self.model.config, "max_position_embeddings", None)
        # RoBERTa and its kin spend the first positions on padding.
        padding = getattr(getattr(self.model, "embeddings", None), "padding_idx", None)
        if positions and padding is not None:
            positions -= padding + 1
        limits = (self.folder.max_tokens, self.tokenizer.model_max_length, positions, 8192)
        return int(min(limit for limit in limits if limit and limit > 0))

    def _ids(self, text: str, **options: object) -> list[int]:
        text = text.lower() if self.folder.lower_case else text
        return list(self.tokenizer(text, **options)["input_ids"])

    def _knows(self, word: str) -> bool:
        ids = self._ids(word, add_special_tokens=False)
        return bool(ids) and self.tokenizer.unk_token_id not in ids

    def _read(self, text: Text) -> Reading:
        whole, limit = self.folder.prompt + text.text, self._max_tokens
        ids = self._ids(whole)
        truncated = len(ids) > limit
        slot_words = [text.text[start:end] for start, end in text.slots]
        in_slots = tuple(word for word in slot_words if not self._knows(word))
        if truncated:
            ids = self._ids(whole, truncation=True, max_length=limit)
        unknown: tuple[str, ...] = ()
        if self.tokenizer.unk_token_id in self._ids(text.text, add_special_tokens=False):
            outside = (t.text for t in tokenise(text.text) if not text.in_slot(t.start, t.end))
            unknown = tuple(word for word in outside if not self._knows(word))
        n_pieces = len(self._ids(text.text, add_special_tokens=False))
        usable = bool(ids) and not in_slots
        return Reading(
            tuple(ids), usable, unknown, in_slots, truncated=truncated, n_pieces=n_pieces
        )

    def _batches(self, sequences: Sequence[tuple[int, ...]]) -> Iterator[list[tuple[int, ...]]]:
        """Batch texts of equal length: with no padding, none can leak into a result.

        The longest go first, so that a shortage of memory shows at once.
        """
        by_length = defaultdict(list)
        for ids in sequences:
            by_length[len(ids)].append(ids)
        for length in sorted(by_length, reverse=True):
            size = max(1, self.batch_tokens // length)
            for start in range(0, len(by_length[length]), size):
                yield by_length[length][start : start + size]

    def _embed(self, batch: list[tuple[int, ...]], pooling: str) -> np.ndarray:
        try:
            with torch.inference_mode():
                ids = torch.tensor(batch, device=self.device.id)
                output = self.model(
                    input_ids=ids, attention_mask=torch.ones_like(ids), return_dict=True
                )
                pooled = pool(output.last_hidden_state, pooling)
                if pooling == self.folder.pooling:
                    pooled = self.heads(pooled)
                vectors: np.ndarray = pooled.cpu().numpy()
        except (RuntimeError, ValueError, TypeError, IndexError, AttributeError) as error:
            raise EncoderError(
                f"{self.folder.path} failed on the {self.device.label}: {first_line(error)}"
            ) from error
        if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
            raise EncoderError(
                f"The model in {self.folder.path} gives vectors that are zero or not numbers.",
                remedy="Its weights are probably damaged. Copy the model again.",
            )
        return vectors
