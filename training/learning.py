"""Trains one branch, with checkpoints."""

import time
from pathlib import Path

import numpy as np
import torch
from network import Branch
from numpy.typing import NDArray
from recipes import Course
from soap import Soap
from streams import SIDE, Inputs, Streams
from torch import Tensor

PATCHES_PER_STEP = 8
WARM_UP_STEPS = 200
WEIGHT_DECAY = 5e-3
STEPS_PER_CHECKPOINT = 5000
# A patch's outer pixels see its padding, as few of a frame's do, so they count for less.
BORDER, BORDER_WEIGHT = 2, 0.1
# By a plain scaler's rms error in codes: clips under the first are blank, and video is seldom as
# busy as the second, so such clips are drawn less often.
BLANK_ERROR, BUSY_ERROR = 0.4, 8
PHOTOGRAPH_SHARE = 2


def learn(course: Course, clips: NDArray[np.void], checkpoint: Path, seed: int) -> Branch:
    """Goes on from the checkpoint, if there is one."""
    torch.manual_seed(seed)
    branch = Branch(course.shape)
    optimiser = Soap(branch.parameters(), WEIGHT_DECAY)
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        if state["seed"] != seed or state["steps"] > course.steps:
            raise SystemExit(
                f"{checkpoint} is of another seed or a longer run; name another --work"
            )
        branch.load_state_dict(state["branch"])
        optimiser.load_state_dict(state["optimiser"])
        done = state["steps"]

    errors = clips["plain_error"]
    shares = (errors > BLANK_ERROR) / (1 + (errors / BUSY_ERROR) ** 2)
    shares *= np.where(clips["photograph"], PHOTOGRAPH_SHARE, 1)
    # A smooth clip counts as much as a busy one, as it does in a mean of PSNRs.
    weights = torch.tensor(
        np.where(clips["lossless"], course.lossless_weight, 1) / (errors + 0.3)
    ).float()
    streams = Streams(clips, shares, course.shape.history, np.random.default_rng([seed, done]))
    loss_of = torch.compile(_Loss(branch, course.exit_weights), dynamic=False)

    started, total = time.monotonic(), 0.0
    for step in range(done + 1, course.steps + 1):
        batch = streams.next(PATCHES_PER_STEP)
        loss, outputs = loss_of(batch.inputs, batch.truth, weights[batch.clips])
        branch.zero_grad()
        loss.backward()
        schedule = min(step / WARM_UP_STEPS, 1 - (step - 1) / course.steps)
        optimiser.param_groups[0]["lr"] = course.learning_rate * schedule
        optimiser.step()
        streams.remember(outputs)
        total += loss.item()
        if step % STEPS_PER_CHECKPOINT == 0 or step == course.steps:
            draft = checkpoint.with_suffix(".draft")
            torch.save(
                {
                    "branch": branch.state_dict(),
                    "optimiser": optimiser.state_dict(),
                    "steps": step,
                    "seed": seed,
                },
                draft,
            )
            draft.replace(checkpoint)
            seconds, mean = time.monotonic() - started, total / (step - done)
            print(
                f"{checkpoint.stem}: step {step}/{course.steps}, {seconds:.0f} s, loss {mean:.4f}",
                flush=True,
            )
            done, total = step, 0.0
    return branch


class _Loss:
    """The weighted sum of each patch's rms error at each exit; and the outputs."""

    def __init__(self, branch: Branch, exit_weights: tuple[float, ...]) -> None:
        self._branch, self._exit_weights = branch, exit_weights
        self._mask = torch.full((SIDE, SIDE), BORDER_WEIGHT)
        self._mask[BORDER:-BORDER, BORDER:-BORDER] = 1

    def __call__(
        self, inputs: Inputs, truth: Tensor, weights: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        outputs = self._branch(*inputs, torch.bfloat16)
        loss = torch.zeros(())
        for share, output in zip(self._exit_weights, outputs, strict=True):
            squares = (self._mask * (255 * (output - truth)) ** 2).mean((1, 2, 3))
            loss = loss + share * (weights * (squares + 0.1).sqrt()).sum()  # 0.1 is the rounding's
        return loss, [output.detach() for output in outputs]
