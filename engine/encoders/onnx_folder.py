"""The tokenizer and settings that belong to an ONNX graph of token ids."""

import re
from pathlib import Path

from engine.encoders.model_folder import (
    SETTINGS_FILES,
    VOCABULARY_FILES,
    ModelFolder,
    _own_pooling,
    _weight_files,
    read_json,
)
from engine.encoders.onnx_graph import Graph, Port
from engine.errors import EncoderError
from engine.report.wording import quoted

_ROLES = {
    "ids": ("input_ids", "input_word_ids", "ids", "tokens"),
    "mask": ("attention_mask", "input_mask", "mask"),
    "segments": ("token_type_ids", "segment_ids", "input_type_ids"),
    "positions": ("position_ids",),
}
_SCORES = re.compile(r"logit|prob|score|label|class|predict", re.IGNORECASE)
_HAS_HEAD = re.compile(r"Classification|QuestionAnswering|MultipleChoice|LM(HeadModel)?$")
# No encoder is this narrow, and many classifiers are.
_MIN_WIDTH = 8


def input_roles(graph: Graph) -> dict[str, Port]:
    known = {name: role for role, names in _ROLES.items() for name in names}
    roles = {known.get(port.name.partition(":")[0], ""): port for port in graph.inputs}
    if "" in roles or "ids" not in roles:
        raise EncoderError(
            f"{graph.path} is not a text encoder that Skewscope can run: it takes "
            f"{quoted([port.name for port in graph.inputs]) or 'nothing'}.",
            remedy="It should take input_ids, with at most a mask, token types and positions.",
        )
    return roles


def may_be_vectors(name: str, width: int, config: dict[str, object]) -> bool:
    """Tell states from a classifier's scores. A `width` of 0 is not known."""
    hidden = ModelFolder(Path(), config, ()).setting("hidden_size", "n_embd", "dim", "d_model")
    heads = config.get("architectures")
    has_head = isinstance(heads, list) and any(_HAS_HEAD.search(str(head)) for head in heads)
    if _SCORES.search(name) or 0 < width < _MIN_WIDTH:
        return False
    return not (has_head and width and hidden and width != hidden)


def no_vectors(graph: Graph) -> EncoderError:
    return EncoderError(
        f"{graph.path} gives {quoted([port.name for port in graph.outputs])}: scores (logits) "
        "or labels, not vectors of a text.",
        remedy="Export the model for feature extraction, without its classifier.",
    )


def vector_outputs(graph: Graph, config: dict[str, object]) -> list[Port]:
    ports = [
        port
        for port in graph.outputs
        if port.is_float
        and len(port.shape) in (0, 2, 3)
        and may_be_vectors(port.name, port.shape[-1] if port.shape else 0, config)
    ]
    if not ports:
        raise no_vectors(graph)
    return ports


def _has_tokenizer(folder: Path) -> bool:
    return any((folder / name).is_file() for name in VOCABULARY_FILES)


def _modules(top: Path) -> tuple[str, tuple[Path | None, ...], list[Path]]:
    """Return a sentence-transformers folder's pooling, its heads and their files."""
    pooling, files = "mean", []
    heads: list[Path | None] = []
    for module in read_json(top / "modules.json", list):
        if not isinstance(module, dict):
            raise EncoderError(f"{top / 'modules.json'} does not list a model's modules.")
        kind, place = str(module.get("type")).rsplit(".", 1)[-1], top / module.get("path", "")
        if kind == "Pooling":
            pooling = _own_pooling(place)
            files.append(place / "config.json")
        elif kind == "Dense":
            heads.append(place)
            files += [place / "config.json", *_weight_files(place)]
        elif kind == "Normalize":
            heads.append(None)
        elif kind != "Transformer":
            raise EncoderError(f"The model in {top} has a {kind} module, which cannot be run.")
    return pooling, tuple(heads), files


def read_onnx_folder(graph: Graph) -> ModelFolder:
    """Check that a graph has all that it needs. The result's `path` holds the tokenizer."""
    input_roles(graph)
    own, above = graph.path.parent, graph.path.parent.parent
    root = next(filter(_has_tokenizer, (own, above)), None)
    if root is None:
        raise EncoderError(
            f"{graph.path} has no tokenizer beside it or in the folder above, so it cannot read "
            "text.",
            remedy="Put the model's tokenizer.json and config.json beside it.",
        )
    # Some repositories repeat the tokenizer in onnx/, but keep the pooling only above it.
    top = above if own.name == "onnx" and not (root / "modules.json").is_file() else root
    config = read_json(root / "config.json") or read_json(top / "config.json")
    vector_outputs(graph, config)
    pooling, heads, module_files = _modules(top)
    named = [place / name for place in (root, top) for name in VOCABULARY_FILES + SETTINGS_FILES]
    settings = read_json(top / "sentence_bert_config.json")
    about = read_json(top / "config_sentence_transformers.json")
    prompts = {name: str(text) for name, text in (about.get("prompts") or {}).items() if text}
    return ModelFolder(
        path=root,
        config=config,
        files=tuple(sorted({*graph.files(), *module_files, *filter(Path.is_file, named)})),
        pooling=pooling,
        heads=heads,
        prompt=prompts.get(about.get("default_prompt_name"), ""),
        prompts=prompts,
        pools_prompt=all(
            read_json(file).get("include_prompt", True)
            for file in module_files
            if file.name == "config.json"
        ),
        lower_case=bool(settings.get("do_lower_case")),
        max_tokens=settings.get("max_seq_length"),
    )
