"""The shipped models' shapes, and how each of their branches is trained."""

from dataclasses import dataclass

from network import BranchShape, HeadShape


@dataclass(frozen=True)
class Course:
    shape: BranchShape
    steps: int
    learning_rate: float
    exit_weights: tuple[float, ...]
    # Smooth clean video looks like damaged video, so what one kind gains the other loses. This is
    # what a decibel on a lossless clip counts for, where one on a compressed clip counts for 1.
    lossless_weight: float = 1


@dataclass(frozen=True)
class Recipe:
    on_clips: bool  # or on still pictures, halved and no more
    branches: tuple[Course, ...]


RECIPES = {
    "video": Recipe(
        on_clips=True,
        branches=(
            Course(BranchShape(4, False, (HeadShape(2),)), 60_000, 1e-2, (1,), 0.2),
            Course(
                BranchShape(8, True, (HeadShape(0, 4), HeadShape(3, 4))), 136_000, 8e-3, (1, 1), 0.5
            ),
            Course(
                BranchShape(16, True, (HeadShape(4), HeadShape(9, 8, gates=4))),
                217_000,
                4e-3,
                (1, 1),
                0.7,
            ),
        ),
    ),
    "clean": Recipe(
        on_clips=False,
        branches=(
            Course(BranchShape(16, False, (HeadShape(0),)), 60_000, 7e-3, (1,)),
            Course(
                BranchShape(16, False, tuple(HeadShape(depth) for depth in (1, 2, 5, 10))),
                200_000,
                4e-3,
                (0.15, 0.15, 1.1, 1.6),
            ),
        ),
    ),
}
