"""Finding the sheet of an xlsx workbook that holds a table, and streaming its cells as text."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from engine.errors import FileError, first_line
from engine.files.sheets import HEADER_ROWS, Shape, Sheet
from engine.report.wording import quoted, size_on_disk

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_SHEETS = 200


@contextmanager
def _damage_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileError, MemoryError):
        raise
    except Exception as error:
        # openpyxl lets through whatever its zip, XML and type checks happen to raise.
        raise FileError(
            f"{path} cannot be read as an xlsx workbook: {first_line(error)}",
            remedy="Open it in a spreadsheet, and save it as xlsx or CSV.",
        ) from error


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _rows(path: Path, worksheet: Any) -> Iterator[list[str]]:
    with _damage_explained(path):
        # Some programs state a wrong size, and openpyxl would drop the cells outside it.
        worksheet.reset_dimensions()
        for values in worksheet.iter_rows(values_only=True):
            yield [_text(value) for value in values]


def _check_archive(path: Path, file: BinaryIO) -> None:
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
    if not any(member.filename.startswith("xl/") for member in members):
        raise FileError(
            f"{path} is a zip archive or another kind of document, not an xlsx workbook.",
            remedy="Unpack it, or save the table as xlsx or CSV.",
        )
    if (size := sum(member.file_size for member in members)) > MAX_UNPACKED_BYTES:
        raise FileError(
            f"{path} unpacks to {size_on_disk(size)}, and the limit is "
            f"{size_on_disk(MAX_UNPACKED_BYTES)}.",
            remedy="Save the table as CSV.",
        )


def _visible_sheets(path: Path, file: BinaryIO) -> list[Any]:
    import openpyxl

    # Its warnings are about styles and extensions that would be lost on saving.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    with _damage_explained(path):
        _check_archive(path, file)
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if len(sheets) > MAX_SHEETS:
        raise FileError(f"{path} has {len(sheets):,} sheets, and the limit is {MAX_SHEETS}.")
    return sheets


def workbook_sheet(path: Path, file: BinaryIO, shape: Shape) -> Sheet:
    """Return the one visible sheet with a header of this shape. This may block for seconds."""
    found: dict[str, Sheet] = {}
    seen: list[list[str]] = []
    for worksheet in _visible_sheets(path, file):
        rows = _rows(path, worksheet)
        head = list(islice(rows, HEADER_ROWS))
        index = shape.header_in(head)
        if index is None:
            seen.append(max(head, key=lambda row: sum(map(bool, row)), default=[]))
            continue
        origin = f"{path}, sheet {quoted([str(worksheet.title)])}"
        body = chain(head[index + 1 :], rows)
        found[str(worksheet.title)] = Sheet(origin, head[index], index + 1, body)
    if not found:
        raise shape.missing(path, seen)
    if len(found) > 1:
        raise FileError(
            f"{path} has such a table on more than one sheet: {quoted(list(found))}.",
            remedy="Hide the others, or save the one that you mean as a file of its own.",
        )
    return next(iter(found.values()))
