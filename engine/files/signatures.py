"""Naming a file by its first bytes, so that a refusal can say what the file really is."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    name: str
    remedy: str = ""
    failed_download: bool = False


_AGAIN = "Download it again."
_SIGNATURES = (
    (rb"\s*\Z", Format("empty", _AGAIN, failed_download=True)),
    (
        rb"version https://git-lfs",
        Format("a Git LFS pointer, not the file that it points to", _AGAIN, failed_download=True),
    ),
    (
        rb"(?:\xef\xbb\xbf)?\s*(?i:<!doctype|<html)",
        Format("a web page, probably left by a failed download", _AGAIN, failed_download=True),
    ),
    (rb"\x1f\x8b", Format("compressed with gzip", "Unpack it first.")),
    (rb"PK\x03\x04", Format("a zip archive", "Unpack it first.")),
    (rb"\xba\x16\x4f\x2f", Format("a fastText binary model", "Use its .vec file instead.")),
    (rb"\x89HDF", Format("an HDF5 file")),
    (rb"\x80[\x02-\x05]", Format("a Python pickle, which could run code if it were opened")),
    (rb"%PDF", Format("a PDF document")),
)


def foreign_format(head: bytes) -> Format | None:
    return next((found for pattern, found in _SIGNATURES if re.match(pattern, head)), None)
