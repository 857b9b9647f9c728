"""A network is a few branches, which share nothing and are trained apart.

A branch is a stem, residual 3×3 layers, and a head at each of its exits. Everything runs at the
input's size, and an output is its four phases: the 2×2 pixels that each input pixel becomes.

Flat input gives exactly flat output, up to the border and at every exit. The pictures are
edge-padded, the stem sees only differences, and the activation, PReLU(z + bias) - PReLU(bias),
keeps zero at zero. So a flat area is all zeros inside the network, as its padding is.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad

PHASES = 4
LUMA_SIDE = 5
LUMA_TAPS = LUMA_SIDE**2
# Differences between pixels are small. These scales let one learning rate serve all.
BIAS_SCALE = 0.05
TRUNK_SCALE = 0.5
HEAD_SCALE = 0.25
GATE_SCALE = 24.0
HISTORY_SCALES = (1.0, 1.0, 1.0, 1.0, 2.0)  # the moved output's phases, then the moved input


@dataclass(frozen=True)
class HeadShape:
    depth: int  # the trunk's layers before it
    neck: int = 0  # the channels of a layer of its own, if it has one
    gates: int = 1  # or one for each phase


@dataclass(frozen=True)
class BranchShape:
    channels: int
    history: bool
    heads: tuple[HeadShape, ...]


def _matrices(count: int, rows: int, columns: int, spread: float) -> nn.Parameter:
    return nn.Parameter(spread * torch.randn(count, rows, columns))


def _square(rows: Tensor, side: int = 3) -> Tensor:
    return rows.unflatten(-1, (-1, side, side))


def _zero_sum(rows: Tensor) -> Tensor:
    return _square(rows - rows.mean(-1, keepdim=True), LUMA_SIDE)


def _convolve(features: Tensor, taps: Tensor) -> Tensor:
    return conv2d(features, taps.to(features.dtype), padding=taps.shape[-1] // 2)


def _activate(values: Tensor, bias: Tensor, slope: Tensor) -> Tensor:
    """On whole rows of pixels, which fill a CPU's vectors however few the channels."""
    count, channels, height, width = values.shape
    rows = values.permute(0, 2, 3, 1).reshape(count * height, width * channels)
    bias, slope = bias.repeat(width), slope.repeat(width)
    rows = slope * rows + (1 - slope) * ((rows + bias).relu() - bias.relu())
    return rows.to(values.dtype).view(count, height, width, channels).permute(0, 3, 1, 2)


class Activations(nn.Module):
    def __init__(self, count: int, channels: int) -> None:
        super().__init__()
        self.values = nn.Parameter(torch.zeros(2 * count, channels))

    def __getitem__(self, layer: int) -> tuple[Tensor, Tensor]:
        """Its bias and its slope."""
        return BIAS_SCALE * self.values[2 * layer], self.values[2 * layer + 1]


class Head(nn.Module):
    """A linear scaler plus detail. With history, a gate blends that with the moved output."""

    def __init__(self, shape: HeadShape, channels: int, history: bool) -> None:
        super().__init__()
        self.shape, own = shape, shape.neck or channels
        self.neck = _matrices(1, shape.neck, channels * 9, 0.1)
        self.activation = Activations(1, shape.neck)
        self.detail = _matrices(1, PHASES, LUMA_TAPS + own * 9, 0)
        self.gate = _matrices(1, shape.gates * history, own * 9, 0)
        self.gate_bias = nn.Parameter(torch.ones(shape.gates * history))

    def neck_taps(self) -> Tensor:
        return TRUNK_SCALE * _square(self.neck[0])

    def scaler_taps(self) -> Tensor:
        """A linear scaler of the luma, less the pixel itself."""
        return HEAD_SCALE * _zero_sum(self.detail[0, :, :LUMA_TAPS])

    def detail_taps(self) -> Tensor:
        return HEAD_SCALE * _square(self.detail[0, :, LUMA_TAPS:])

    def gate_taps(self) -> Tensor:
        return GATE_SCALE * _square(self.gate[0])

    def forward(self, features: Tensor, scaled: Tensor, moved_output: Tensor) -> Tensor:
        if self.shape.neck:
            features = _activate(_convolve(features, self.neck_taps()), *self.activation[0])
        if not self.gate.numel():
            return scaled + _convolve(features, self.detail_taps())
        both = _convolve(features, torch.cat([self.detail_taps(), self.gate_taps()]))
        gate = (both[:, PHASES:].float() + self.gate_bias.view(-1, 1, 1)).sigmoid()
        return moved_output + gate * (scaled + both[:, :PHASES] - moved_output)


class Branch(nn.Module):
    def __init__(self, shape: BranchShape) -> None:
        super().__init__()
        self.shape, channels, depth = shape, shape.channels, shape.heads[-1].depth
        self.stem = _matrices(
            1, channels, LUMA_TAPS + 9 * len(HISTORY_SCALES) * shape.history, 0.15
        )
        self.trunk = _matrices(depth, channels, channels * 9, 0.3 / channels**0.5)
        self.activations = Activations(depth + 1, channels)
        self.heads = nn.ModuleList(Head(head, channels, shape.history) for head in shape.heads)

    def luma_taps(self) -> Tensor:
        return _zero_sum(self.stem[0, :, :LUMA_TAPS])

    def history_taps(self) -> Tensor:
        """Of the moved pictures less the luma."""
        return _square(self.stem[0, :, LUMA_TAPS:]) * torch.tensor(HISTORY_SCALES).view(-1, 1, 1)

    def trunk_taps(self) -> Tensor:
        """Without the residual connection."""
        return TRUNK_SCALE * _square(self.trunk)

    def forward(self, luma: Tensor, moved: Tensor, inner: torch.dtype) -> list[Tensor]:
        """Each exit's phases, from [N, 1, H, W] and [N, 5, H, W]. Features are held as `inner`."""
        layout = torch.channels_last
        taps = torch.cat([self.luma_taps(), *(head.scaler_taps() for head in self.heads)])
        padded = pad(luma, [LUMA_SIDE // 2] * 4, "replicate")
        # With one channel the layout is in doubt, and PyTorch would take the slower.
        linear = conv2d(
            padded.expand(-1, 2, -1, -1).to(memory_format=layout), pad(taps, [0] * 5 + [1])
        )
        features, *scaled = linear.split([self.shape.channels] + [PHASES] * len(self.heads), 1)
        if self.shape.history:
            changes = pad(moved - luma, [1] * 4, "replicate").to(inner, memory_format=layout)
            features = features + conv2d(changes, self.history_taps().to(inner))
        features = _activate(features.to(inner), *self.activations[0])
        trunk, depth, phases = self.trunk_taps(), 0, []
        for head, own in zip(self.heads, scaled, strict=True):
            while depth < head.shape.depth:
                features = features + _convolve(features, trunk[depth])
                depth += 1
                features = _activate(features, *self.activations[depth])
            phases.append(head(features, luma + own, moved[:, :PHASES]))
        return phases
