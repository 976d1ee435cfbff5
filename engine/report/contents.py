"""The report, from page one to the fingerprints. A new section is one more line in `contents`."""

import datetime
import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources import files

from engine import __version__
from engine.audit import Cell
from engine.document import Document
from engine.encoders.protocol import Provenance
from engine.report.association_section import all_results, each_result, real_world
from engine.report.blocks import Block, Grid, Heading, Paragraph
from engine.report.rba_section import rba_section
from engine.report.summary import summary


def title_of(document: Document) -> str:
    return document.title.strip() or "Bias audit"


def _model_rows(name: str, source: Provenance) -> list[list[str]]:
    layer = "the top layer" if source.layer is None else f"layer {source.layer}"
    preset = f", preset {source.preset}" if source.preset else ""
    return [
        ["Model", name],
        [
            "Settings",
            f"{source.pooling} pooling, {layer}{preset}, {source.dtype} on {source.device}",
        ],
        ["SHA-256 of its files", source.fingerprint],
        ["Versions", ", ".join(" ".join(pair) for pair in source.versions)],
    ]


def provenance(document: Document) -> Iterator[list[list[str]]]:
    """Yield, for each model, what it takes to run it again."""
    audit = document.audit
    entries = {entry.name: entry for entry in audit.encoders}
    used = dict.fromkeys(
        (f.encoder, f.result.provenance, f.result.seed) for f in audit.findings.values()
    )
    for name, source, seed in used:
        entry = entries[name]
        origin = f"Hugging Face: {entry.hub_id}" if entry.hub_id else entry.path.name
        yield [*_model_rows(f"{name}: {entry.kind}", source), ["From", origin], ["Seed", str(seed)]]
    if document.wefat:
        yield _model_rows(f"{document.wefat.encoder}, for WEFAT", document.wefat.provenance)


def methods(document: Document) -> Iterator[Block]:
    parts = tomllib.loads(files("resources").joinpath("methods.toml").read_text("utf-8"))
    further = document.audit.further.values()
    used = {
        "association": document.audit.findings,
        "measures": any(each.measures for each in further),
        "ceat": any(each.ceat for each in further),
        "wefat": document.wefat,
        "rba": document.rba,
        "always": True,
    }
    for key, title, look in (("methods", "Methods", ""), ("references", "References", "bullet")):
        yield Heading(title, 2, new_page=key == "methods")
        yield from (
            Paragraph(text, look) for name in used if used[name] for text in parts[name][key]
        )


def opening(document: Document, stale: Mapping[Cell, str]) -> Iterator[Block]:
    yield Heading(title_of(document), 1)
    yield Paragraph(f"Made with Skewscope {__version__} on {datetime.date.today()}.", "muted")
    yield from summary(document, stale)
    if document.notes.strip():
        yield Heading("The auditor's notes", 2)
        yield from (Paragraph(line) for line in document.notes.splitlines() if line.strip())


def contents(document: Document, stale: Mapping[Cell, str]) -> Iterator[Block]:
    yield from opening(document, stale)
    if document.audit.findings:
        yield from all_results(document.audit, stale)
        yield from each_result(document.audit, stale)
    if document.wefat:
        yield from real_world(document.wefat)
    if document.rba:
        yield from rba_section(document.rba)
    yield from methods(document)
    if models := list(provenance(document)):
        yield Heading("Models, versions and fingerprints", 2)
        yield from (Grid([], rows, [0.2, 0.8]) for rows in models)
