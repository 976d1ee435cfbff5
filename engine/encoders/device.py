"""Choosing where a model runs."""

import re
from dataclasses import dataclass

from engine.errors import EncoderError


@dataclass(frozen=True)
class Device:
    """`reason` says why this is not the GPU that the computer has."""

    id: str
    label: str
    reason: str = ""

    @property
    def status(self) -> str:
        return f"{self.label} ({self.reason})" if self.reason else self.label


CPU = Device("cpu", "CPU")


def require_known(request: str) -> None:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", request):
        raise EncoderError(
            f"“{request}” is not a device.", remedy="Use auto, cpu, cuda, cuda:N or mps."
        )


def choose_device(request: str) -> Device:
    """Return the device asked for; "auto" is a GPU if there is one, else the CPU."""
    require_known(request)
    if request == "cpu":
        return CPU
    import torch

    if request != "mps" and torch.cuda.is_available():
        number = int(request.partition(":")[2] or 0)
        if number < torch.cuda.device_count():
            return Device(f"cuda:{number}", f"GPU ({torch.cuda.get_device_name(number)})")
    if request in ("auto", "mps") and torch.backends.mps.is_available():
        return Device("mps", "GPU (Apple)")
    if request == "auto":
        return CPU
    raise EncoderError(
        f"The device “{request}” is not available to PyTorch on this computer.",
        remedy="Use auto or cpu.",
    )
