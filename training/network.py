"""The five-exit network.

A branch is a 5×5 stem, residual 3×3 layers, and a 3×3 head at each exit, whose four channels are
added to the input and shuffled into 2×2 pixels. Exit 1 has a branch to itself: a stem that serves a
head directly is a poor start for deeper layers, and a frame only pays for the branch that it takes.

Flat input gives exactly flat output, up to the border and at every exit: the input is edge-padded,
each stem kernel sums to zero, and the activation, PReLU(z + bias) - PReLU(bias), keeps zero at
zero. So a flat area is all zeros inside the network, which is also what the padding holds.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, pixel_shuffle, prelu

CHANNELS = 16
STEM_SIDE = 5
MARGIN = STEM_SIDE // 2
# Differences between neighbouring pixels are small. These scales let one learning rate serve all.
BIAS_SCALE = 0.05
TRUNK_SCALE = 0.5
HEAD_SCALE = 0.25


class Branch(nn.Module):
    def __init__(self, *head_depths: int) -> None:
        super().__init__()
        self.head_depths = head_depths
        depth = head_depths[-1]
        self.stem = nn.Parameter(0.2 * torch.randn(1, CHANNELS, STEM_SIDE**2))
        self.trunk = nn.Parameter(0.08 * torch.randn(depth, CHANNELS, CHANNELS * 9))
        self.heads = nn.Parameter(torch.zeros(len(head_depths), 4, CHANNELS * 9))
        self.bias = nn.Parameter(torch.zeros(depth + 1, CHANNELS))
        self.slope = nn.Parameter(torch.zeros(depth + 1, CHANNELS))

    def stem_taps(self) -> Tensor:
        return (self.stem - self.stem.mean(2, keepdim=True)).view(-1, 1, STEM_SIDE, STEM_SIDE)

    def trunk_taps(self) -> Tensor:
        """With the residual connection folded in as a centre tap."""
        identity = torch.zeros(CHANNELS, CHANNELS, 3, 3)
        identity[:, :, 1, 1] = torch.eye(CHANNELS)
        return TRUNK_SCALE * self.trunk.unflatten(2, (CHANNELS, 3, 3)) + identity

    def head_taps(self) -> Tensor:
        return HEAD_SCALE * self.heads.unflatten(2, (CHANNELS, 3, 3))

    def biases(self) -> Tensor:
        return BIAS_SCALE * self.bias

    def forward(self, luma: Tensor) -> list[Tensor]:
        """[N, 1, H + 4, W + 4] luma to each exit's [N, 1, 2H, 2W]. gradients.cc does the same."""
        centre = luma[..., MARGIN:-MARGIN, MARGIN:-MARGIN]
        heads = dict(zip(self.head_depths, self.head_taps(), strict=True))
        features, pictures = luma, []
        for depth, taps in enumerate([self.stem_taps(), *self.trunk_taps()]):
            bias, slope = self.biases()[depth], self.slope[depth]
            features = prelu(conv2d(features, taps, bias, padding=1 if depth else 0), slope)
            features = features - prelu(bias.view(1, -1, 1, 1), slope)
            if depth in heads:
                pictures.append(
                    pixel_shuffle(centre + conv2d(features, heads[depth], padding=1), 2)
                )
        return pictures


class Network(nn.ModuleList):
    def __init__(self) -> None:
        super().__init__([Branch(0), Branch(1, 2, 5, 10)])

    def forward(self, luma: Tensor) -> list[Tensor]:
        return [picture for branch in self for picture in branch(luma)]
