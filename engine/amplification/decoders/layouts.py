"""The register of decoders."""

from collections.abc import Callable
from typing import Any

from engine.amplification.arrays import Arrays
from engine.amplification.decoders.multi_label import MultiLabel
from engine.amplification.decoders.one_choice import group_known_decoder, joint_decoder
from engine.amplification.decoders.protocol import Decoder
from engine.amplification.decoders.roles import Roles
from engine.amplification.inputs import (
    GroupKnownScores,
    JointScores,
    MultiLabelScores,
    RoleScores,
    Scores,
)

DECODERS: dict[type[Scores], Callable[[Any, tuple[int, int], Arrays], Decoder]] = {
    GroupKnownScores: group_known_decoder,
    JointScores: joint_decoder,
    MultiLabelScores: MultiLabel,
    RoleScores: Roles,
}
