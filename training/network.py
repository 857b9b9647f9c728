"""The five-exit network.

A 5×5 stem, ten residual 3×3 layers, and a 3×3 head at each exit, whose four channels are added to
the input and shuffled into 2×2 pixels.

Flat input gives exactly flat output, up to the border and at every exit: the input is edge-padded,
each stem kernel sums to zero, and the activation, PReLU(z + bias) - PReLU(bias), keeps zero at
zero. So a flat area is all zeros inside the network, which is also what the padding holds.
"""

import torch
from layer import CHANNELS, layer, transform_weights
from torch import Tensor, nn

EXIT_DEPTHS = (0, 1, 2, 5, 10)
STEM_SIDE = 5
MARGIN = STEM_SIDE // 2
# Differences between neighbouring pixels are small. These scales let one learning rate serve all.
BIAS_SCALE = 0.1
TRUNK_SCALE = 0.5
HEAD_SCALE = 0.25


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        depth = EXIT_DEPTHS[-1]
        self.stem = nn.Parameter(0.1 * torch.randn(1, CHANNELS, STEM_SIDE**2))
        self.trunk = nn.Parameter(0.04 * torch.randn(depth, CHANNELS, CHANNELS * 9))
        self.heads = nn.Parameter(torch.zeros(len(EXIT_DEPTHS), 4, CHANNELS * 9))
        self.bias = nn.Parameter(torch.zeros(depth + 1, CHANNELS))
        self.slope = nn.Parameter(torch.full((depth + 1, CHANNELS), 0.6))

    def stem_taps(self) -> Tensor:
        return self.stem[0] - self.stem[0].mean(1, keepdim=True)

    def trunk_taps(self) -> Tensor:
        """With the residual connection folded in as a centre tap."""
        identity = torch.zeros(CHANNELS, CHANNELS, 9)
        identity[:, :, 4] = torch.eye(CHANNELS)
        return TRUNK_SCALE * self.trunk + identity.flatten(1)

    def head_taps(self) -> Tensor:
        return HEAD_SCALE * self.heads

    def biases(self) -> Tensor:
        return BIAS_SCALE * self.bias

    def forward(self, luma: Tensor) -> list[Tensor]:
        """[N, H + 4, W + 4] luma to each exit's [N, H, W, 4], still to be added to the input."""
        windows = luma.unfold(1, STEM_SIDE, 1).unfold(2, STEM_SIDE, 1)
        planes = windows.permute(3, 4, 0, 1, 2).reshape(STEM_SIDE**2, -1)
        z = (planes.T @ self.stem_taps().T).view(*windows.shape[:3], CHANNELS)
        trunk = transform_weights(self.trunk_taps()).unbind()
        heads = dict(zip(EXIT_DEPTHS, transform_weights(self.head_taps()).unbind(), strict=True))
        details = []
        for depth, activation in enumerate(zip(self.biases(), self.slope, strict=True)):
            if depth in heads:
                details.append(layer(z, *activation, heads[depth]))
            if depth < len(trunk):
                z = layer(z, *activation, trunk[depth])
        return details


def wanted_detail(luma: Tensor, target: Tensor) -> Tensor:
    """What a perfect exit would return for `luma`, given the [N, 2H, 2W] picture."""
    phases = nn.functional.pixel_unshuffle(target[:, None], 2).permute(0, 2, 3, 1)
    return (phases - luma[:, MARGIN:-MARGIN, MARGIN:-MARGIN, None]).contiguous()
