"""How the shipped models are trained. Each recipe starts from the one that it names."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diet:
    """One kind of pair, and what it counts for."""

    kind: Literal["pictures", "lossless clips", "compressed clips"]
    patches_per_step: int
    exit_weights: tuple[float, ...]
    # A patch counts for less by this power of its pair's error under a plain scaler. At 1, a smooth
    # picture counts as much as a busy one, as it does in a mean of PSNRs.
    evenness: float
    clips_per_picture: int = 0


@dataclass(frozen=True)
class Recipe:
    after: str | None
    steps: int
    learning_rate: float
    diets: tuple[Diet, ...]
    decay: float = 1  # the share of the learning rate that is gone by the last step
    tied: bool = False  # see symmetry.py

    @property
    def on_clips(self) -> bool:
        return self.diets[0].kind != "pictures"


RECIPES = {
    "clean": Recipe(
        after=None,
        steps=80_000,
        learning_rate=7e-3,
        diets=(Diet("pictures", 32, (1, 0.15, 0.15, 1.1, 1.6), 0.75),),
        tied=True,
    ),
    "codec": Recipe(
        after="clean",
        steps=20_000,
        learning_rate=6e-3,
        decay=1 / 3,
        diets=(
            Diet("compressed clips", 22, (1, 0.25, 0.25, 0.5, 2), 0.9, clips_per_picture=6),
            Diet("lossless clips", 10, (0.4, 0.12, 0.12, 0.25, 1.7), 0.9, clips_per_picture=3),
        ),
    ),
    # Lifts exits 2 and 3 clear of exit 1, which has no deeper layers to serve.
    "exits": Recipe(
        after="codec",
        steps=15_000,
        learning_rate=3e-3,
        decay=15 / 32,
        diets=(
            Diet("compressed clips", 22, (1, 0.4, 0.35, 0.5, 2.2), 0.9, clips_per_picture=4),
            Diet("lossless clips", 10, (0.4, 0.24, 0.24, 0.3, 2.1), 0.9, clips_per_picture=2),
        ),
    ),
    # Very smooth clean video looks like damage, and a network that cleans it up falls below a plain
    # scaler. So it counts for more here, most of all at the exit that cleans up hardest.
    "video": Recipe(
        after="exits",
        steps=8_000,
        learning_rate=1.6e-3,
        diets=(
            Diet("compressed clips", 18, (1, 0.3, 0.4, 0.5, 2.2), 0.9, clips_per_picture=2),
            Diet("lossless clips", 14, (0.38, 0.19, 0.27, 0.42, 2.8), 1.1, clips_per_picture=2),
        ),
    ),
}
