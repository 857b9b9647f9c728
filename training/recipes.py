"""How the shipped models are trained: `clean` from nothing, `codec` from it, and `video` last."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Clips:
    per_picture: int
    lossless_share: float
    # Most clean video was shrunk from a master that had been compressed. A network that has not
    # seen any takes its smooth areas for damage, and blurs them.
    compressed_masters: bool = False


@dataclass(frozen=True)
class Recipe:
    steps: int
    patches_per_step: int
    learning_rate: float
    weight_decay: float
    exit_weights: tuple[float, ...]
    scored_on: str
    clips: Clips | None = None  # None trains on the pictures themselves
    error_power: float = 1  # less makes smooth patches, whose errors are small, count for more
    error_floor: float = 0.5  # in codes; errors well below it count for no more than that

    def loss(self, rms_errors: Tensor) -> Tensor:
        """From [exit, patch] errors, in codes."""
        return torch.tensor(self.exit_weights) @ (rms_errors + self.error_floor).pow(
            self.error_power
        ).mean(1)


RECIPES = {
    "clean": Recipe(
        steps=70_000,
        patches_per_step=24,
        learning_rate=1.2e-2,
        weight_decay=2e-3,
        exit_weights=(1.2, 0.25, 0.25, 1.2, 1.5),
        scored_on="the validation pictures, halved by bicubic",
    ),
    "codec": Recipe(
        steps=26_000,
        patches_per_step=24,
        learning_rate=5e-3,
        weight_decay=2e-3,
        exit_weights=(0.7, 0.3, 0.3, 0.6, 2.0),
        scored_on="clips of the validation pictures, halved and compressed with H.264",
        clips=Clips(per_picture=7, lossless_share=0.22),
        error_power=0.5,
    ),
    "video": Recipe(
        steps=10_000,
        patches_per_step=24,
        learning_rate=2.5e-3,
        weight_decay=2e-3,
        exit_weights=(0.5, 0.3, 0.3, 0.7, 2.0),
        scored_on="clips of the validation pictures, halved and compressed with H.264",
        clips=Clips(per_picture=5, lossless_share=0.3, compressed_masters=True),
        error_power=0.4,
        error_floor=0.25,
    ),
}
