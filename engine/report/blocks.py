"""What a report is made of. All text in it is plain; each output format escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Heading:
    """Level 1 is the title. `new_page` starts a page in the PDF."""

    text: str
    level: int
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    """`look` is "", "muted", "note" or "bullet"."""

    text: str
    look: str = ""


@dataclass(frozen=True)
class Grid:
    """A table. `widths` are its columns' shares of the page; an empty `header` is left out."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    widths: Sequence[float]


@dataclass(frozen=True)
class Picture:
    """An SVG drawing of WIDTH by `height`, and what it shows, for those who cannot see it."""

    svg: str
    height: float
    description: str


WIDTH = 680
Block: TypeAlias = Heading | Paragraph | Grid | Picture

TEXT, MUTED, LINE, NOTE = "#1b2029", "#565f6e", "#d3d8e0", "#fff4d9"
# Orange and blue, which colour-blind readers can tell apart. Shapes differ too.
SERIES = ("#c25a00", "#1668ad")
