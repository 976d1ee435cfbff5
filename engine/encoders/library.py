"""The models that the user has added, kept in library.json."""

import shutil
import tomllib
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from engine.encoders import hugging_face
from engine.encoders.download import download
from engine.encoders.families import FAMILIES, describe
from engine.encoders.model_folder import read_folder
from engine.encoders.protocol import POOLINGS, PRESETS, EncoderEntry
from engine.encoders.recipe import require_layer
from engine.errors import EncoderError, FileError, first_line
from engine.files.stored import damaged, read_stored, write_stored
from engine.jobs import Job, Progress

FORMAT = 1


@cache
def _catalogue() -> list[dict[str, Any]]:
    text = files("resources").joinpath("encoders.toml").read_text("utf-8")
    return list(tomllib.loads(text)["encoder"])


def _has_known_settings(entry: EncoderEntry) -> bool:
    numbers = (entry.n_layers, 0 if entry.layer is None else entry.layer)
    return (
        entry.family in FAMILIES
        and entry.pooling in ("", *POOLINGS)
        and entry.preset in ("", *PRESETS)
        and all(type(number) is int and number >= 0 for number in numbers)
    )


def _entry(row: dict[str, Any], home: Path) -> EncoderEntry:
    options = tuple((str(key), str(value)) for key, value in row.get("options", ()))
    return EncoderEntry(**{**row, "path": home / row["path"], "options": options})


def _with_layers(entry: EncoderEntry) -> EncoderEntry:
    """Count the layers of a model that is listed without them, if its files are there."""
    if entry.family == hugging_face.FAMILY and not entry.n_layers:
        with suppress(EncoderError, OSError):
            return replace(entry, n_layers=read_folder(entry.path).n_layers)
    return entry


class Library:
    """Every change starts from the file as it is then, so two copies of the app can share it."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._file = home / "library.json"

    def _folder_for(self, hub_id: str) -> Path:
        return self._home / "models" / hub_id.replace("/", "--")

    def catalogue(self) -> list[EncoderEntry]:
        return [
            EncoderEntry(family=hugging_face.FAMILY, path=self._folder_for(row["hub_id"]), **row)
            for row in _catalogue()
        ]

    def _stored(self) -> list[EncoderEntry]:
        rows = read_stored(self._file, FORMAT).get("encoders", [])
        try:
            # Downloads are stored relative to the home folder, so that it can be moved.
            entries = [_entry(row, self._home) for row in rows]
        except (TypeError, KeyError, ValueError) as error:
            raise damaged(self._file, f"an entry cannot be read ({error})") from error
        for entry in entries:
            if not _has_known_settings(entry):
                raise damaged(self._file, f"“{entry.name}” has settings that are not known")
        return entries

    def entries(self) -> list[EncoderEntry]:
        """Return the catalogue's models, downloaded or not, then the user's."""
        by_name = {entry.name: entry for entry in (*self.catalogue(), *self._stored())}
        return [_with_layers(entry) for entry in by_name.values()]

    def default(self) -> EncoderEntry:
        return self.entries()[0]

    def find(self, name_or_id: str) -> EncoderEntry | None:
        wanted = name_or_id.casefold()
        matches = (e for e in self.entries() if wanted in (e.name.casefold(), e.hub_id.casefold()))
        return next(matches, None) if wanted else None

    def _write(self, entries: list[EncoderEntry]) -> None:
        def row(entry: EncoderEntry) -> dict[str, Any]:
            path = entry.path.relative_to(self._home).as_posix() if entry.hub_id else entry.path
            return {**asdict(entry), "path": str(path)}

        write_stored(self._file, FORMAT, {"encoders": [row(entry) for entry in entries]})

    def put(self, entry: EncoderEntry) -> None:
        """Store an entry, in place of the one of that name if there is one."""
        if not _has_known_settings(entry):
            raise EncoderError(f"“{entry.name}” has settings that are not known.")
        if entry.n_layers:
            require_layer(entry.layer, entry.n_layers)
        self._write(list({e.name: e for e in (*self._stored(), entry)}.values()))

    def add(self, entry: EncoderEntry) -> EncoderEntry:
        """Store a new model under a name of its own. A known path keeps its name and settings."""
        entries = self.entries()
        if known := next((other for other in entries if other.path == entry.path), None):
            entry = replace(
                entry,
                name=known.name,
                pooling=known.pooling,
                # The files may now hold a model with fewer layers.
                layer=known.layer if (known.layer or 0) <= entry.n_layers else None,
                preset=known.preset,
                hub_id=known.hub_id,
                licence=known.licence,
            )
        else:
            taken = {other.name.casefold() for other in entries}
            names = (entry.name, *(f"{entry.name} ({n})" for n in range(2, len(taken) + 3)))
            entry = replace(entry, name=next(n for n in names if n.casefold() not in taken))
        self.put(entry)
        return entry

    def forget(self, name: str) -> None:
        self._write([other for other in self._stored() if other.name != name])

    def remove(self, entry: EncoderEntry) -> Job[None]:
        """Forget a model. Its files are deleted only if the app downloaded them."""
        yield Progress(f"Removing {entry.name}")
        self.forget(entry.name)
        if entry.hub_id and entry.path.parent == self._home / "models" and entry.path.exists():
            try:
                shutil.rmtree(entry.path)
            except OSError as error:
                raise FileError(f"{entry.path} cannot be deleted: {first_line(error)}") from error

    def add_path(self, path: Path) -> Job[EncoderEntry]:
        return self.add((yield from describe(path)))

    def fetch(self, hub_id: str) -> Job[EncoderEntry]:
        """Return the model of this Hugging Face id, downloading it unless the library has it."""
        known = next((e for e in self.entries() if e.hub_id.casefold() == hub_id.casefold()), None)
        if known and known.path.exists():
            return known
        folder = known.path if known else self._folder_for(hub_id)
        if not folder.exists():
            yield from download(hub_id, folder)
        entry = yield from describe(folder)
        return self.add(replace(entry, name=hub_id.rsplit("/", 1)[-1], hub_id=hub_id))
