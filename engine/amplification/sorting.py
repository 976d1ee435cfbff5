"""Which part each of several dropped tables plays."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.amplification.request import Files
from engine.errors import FileError
from engine.files.label_tables import table_kind
from engine.jobs import Job, Progress

_BY_KIND = {"scores": "output", "counts": "training"}
_BY_NAME = {"train": "training", "pred": "output", "gold": "gold", "truth": "gold", "true": "gold"}


def sort_files(paths: Sequence[Path], loaded: Files) -> Job[Files]:
    """Place tables by their columns, then by their names. Raise where that leaves a doubt.

    A training table dropped with others starts afresh.
    """
    placed: dict[str, Any] = {}
    unplaced = []
    for path in paths:
        yield Progress(f"Checking {path.name}")
        if (kind := table_kind(path)) == "targets":
            raise FileError(f"{path} holds targets.", remedy="Import it under Targets.")
        named = {part for word, part in _BY_NAME.items() if word in path.stem.lower()}
        part = _BY_KIND.get(kind) or (named.pop() if len(named) == 1 else "")
        if part and part not in placed:
            placed[part] = path
        else:
            unplaced.append(path)
    afresh = "training" in placed and len(paths) > 1
    files = replace(Files(group_role=loaded.group_role) if afresh else loaded, **placed)
    if not unplaced:
        return files
    if len(unplaced) == 1 and table_kind(unplaced[0]) == "labels":
        if not files.training:
            return replace(files, training=unplaced[0])
        if files.output and not files.gold:
            return replace(files, gold=unplaced[0])
    raise FileError(
        f"{unplaced[0].name} could be more than one of the tables.",
        remedy="Drop it on the place where it belongs, or use Choose there.",
    )
