"""The `list` and `fetch` commands, and the meaning of an encoder's name on the command line."""

import argparse
from dataclasses import replace
from pathlib import Path

from engine.association.builtin import builtin_tests
from engine.cli.terminal import Commands, add_command, print_json, run_with_progress
from engine.encoders.device import require_known
from engine.encoders.download import is_hub_id
from engine.encoders.families import OpenEncoder, describe
from engine.encoders.library import Library
from engine.encoders.protocol import POOLINGS, PRESETS, EncoderEntry
from engine.errors import EncoderError
from engine.files.association_files import MyTests
from engine.files.stored import home_folder
from engine.jobs import Job

_FILE_SUFFIXES = (".txt", ".bin", ".vec", ".gz", ".zip", ".kv", ".model", ".json", ".safetensors")


def register(commands: Commands) -> None:
    listing = add_command(commands, "list", "List the tests and the library's encoders.")
    listing.set_defaults(run=_list)
    fetch = add_command(commands, "fetch", "Download a Hugging Face model into the library.")
    fetch.add_argument("id", nargs="?", help="its id on Hugging Face (default: MiniLM's)")
    fetch.set_defaults(run=_fetch)


def add_encoder_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--pooling", choices=POOLINGS, help="default: the model's own, else mean")
    add("--layer", type=int, metavar="N", help="0 is the embeddings (default: the top)")
    add("--preset", choices=PRESETS, help="encode as a paper did")
    add("--no-cache", action="store_true", help="neither read nor write the cache of vectors")
    add("--device", default="auto", metavar="D", help="auto, cpu, cuda, cuda:N or mps")


def open_encoder(options: argparse.Namespace) -> OpenEncoder:
    require_known(options.device)
    if options.preset and (options.pooling or options.layer is not None):
        raise EncoderError("--preset sets the pooling and the layer, so neither can go with it.")
    cache_folder = None if options.no_cache else home_folder() / "cache"
    return OpenEncoder(device=options.device, cache_folder=cache_folder)


def with_settings(entry: EncoderEntry, options: argparse.Namespace) -> EncoderEntry:
    """What was chosen in the window does not apply, so a command always means the same."""
    pooling, preset = options.pooling or "", options.preset or ""
    return replace(entry, pooling=pooling, layer=options.layer, preset=preset)


def find_encoder(name: str | None, library: Library) -> Job[EncoderEntry]:
    """Take a name as a path, else a library name, else a Hugging Face id; None is the default."""
    path = Path(name or "").expanduser()
    if name and path.exists():
        return (yield from describe(path))
    if entry := library.default() if name is None else library.find(name):
        return (yield from library.fetch(entry.hub_id)) if entry.hub_id else entry
    if not name:
        raise EncoderError("The encoder's name is empty.")
    # A mistyped path must not be sent to the network as an id.
    in_a_folder_here = len(path.parts) > 1 and path.parent.exists()
    if not is_hub_id(name) or in_a_folder_here or name.lower().endswith(_FILE_SUFFIXES):
        raise EncoderError(f"There is no file, folder or library model called {name}.")
    try:
        return (yield from library.fetch(name))
    except EncoderError as error:
        message = f"There is no file, folder or library model called {name}. {error.message}"
        raise EncoderError(message, remedy=error.remedy) from error


def _list(options: argparse.Namespace) -> None:
    home = home_folder()
    tests = [*MyTests(home).read_all()[0], *builtin_tests().values()]
    entries = Library(home).entries()
    if options.json:
        print_json(
            {
                "tests": [{"id": test.id, "title": test.title} for test in tests],
                "encoders": [
                    {"name": entry.name, "path": str(entry.path), "ready": entry.path.exists()}
                    for entry in entries
                ],
            }
        )
        return
    print("Tests")
    for test in tests:
        print(f"  {test.id:45} {test.title}")
    print("Encoders")
    for entry in entries:
        print(f"  {entry.name:45} {entry.kind if entry.path.exists() else 'not on this computer'}")


def _fetch(options: argparse.Namespace) -> None:
    library = Library(home_folder())
    entry = run_with_progress(library.fetch(options.id or library.default().hub_id))
    if options.json:
        print_json({"name": entry.name, "path": str(entry.path)})
    else:
        print(f"{entry.name} is ready, in {entry.path}")
