"""Occupations' shares of women, which are public figures."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Shares:
    """Per cent women among those who do a job, and among its mentions in text."""

    life: float
    text: float | None = None


@cache
def builtin_shares(source: str = "winogender") -> Mapping[str, Shares]:
    content = tomllib.loads(files("resources").joinpath("occupations.toml").read_text("utf-8"))
    return {name: Shares(row["life"], row.get("text")) for name, row in content[source].items()}
