"""The one way for a probe to get a model with its head. Torch is imported only then."""

from dataclasses import replace
from typing import TYPE_CHECKING

from engine.encoders.families import OpenEncoder
from engine.encoders.protocol import EncoderEntry
from engine.imports import import_libraries
from engine.jobs import Job
from engine.probes.abilities import Ability

if TYPE_CHECKING:
    from engine.probes.language_model import LanguageModel


def open_model(entry: EncoderEntry, ability: Ability, slot: OpenEncoder) -> Job["LanguageModel"]:
    """Open a model for an ability that `first_ability` gave, in place of the slot's last one."""
    yield from import_libraries("engine.probes.language_model")
    from engine.probes.language_model import HEADS, load_language_model

    fingerprint = yield from slot.fingerprint(entry)
    head = HEADS[ability]
    model = yield from slot.hold(
        entry, head, lambda device: load_language_model(entry, head, device, fingerprint)
    )
    return replace(model, entry=entry)
