"""Writes this folder's models: two well-known shapes, with random weights, by both of PyTorch's
exporters. It needs torch and onnxscript; the tests need only the files."""

import os
from pathlib import Path

import onnx
import torch
from torch import nn


def conv(inputs, outputs, side=3, **options):
    return nn.Conv2d(inputs, outputs, side, padding=side // 2, **options)


class ResidualBlocks(nn.Module):
    """Shaped like EVSRNet."""

    def __init__(self):
        super().__init__()
        self.stem = conv(1, 7, padding_mode="replicate")
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(7, 7), nn.ReLU(), conv(7, 7)) for _ in range(2)
        )
        self.head = conv(7, 4)

    def forward(self, luma):
        x = self.stem(luma).relu()
        for block in self.blocks:
            x = x + block(x)
        detail = nn.functional.pixel_shuffle(self.head(x), 2)
        return detail + nn.functional.interpolate(luma, scale_factor=2)


class LongSkip(nn.Module):
    """Shaped like ArtCNN."""

    def __init__(self):
        super().__init__()
        self.stem = conv(1, 7)
        self.body = nn.Sequential(conv(7, 7), nn.ReLU(), conv(7, 7), nn.ReLU(), conv(7, 7))
        self.head = conv(7, 4)
        nn.init.constant_(self.head.bias, 0.5)

    def forward(self, luma):
        x = self.stem(luma)
        return nn.functional.pixel_shuffle(self.head(self.body(x) + x), 2).clamp(0, 1)


def drop_source_locations(path):
    model = onnx.load(path, load_external_data=False)
    for node in model.graph.node:
        node.ClearField("metadata_props")
    Path(path).write_bytes(model.SerializeToString())


os.chdir(Path(__file__).parent)
torch.manual_seed(1)
example = (torch.rand(1, 1, 20, 24),)
for name, network in {"residual_blocks": ResidualBlocks(), "long_skip": LongSkip()}.items():
    sides = {2: "height", 3: "width"}
    options = {"input_names": ["luma"], "dynamic_axes": {"luma": sides}}
    torch.onnx.export(network.eval(), example, f"{name}_torchscript.onnx", dynamo=False, **options)
    torch.onnx.export(network, example, f"{name}_dynamo.onnx", dynamo=True)  # at a fixed size
    drop_source_locations(f"{name}_dynamo.onnx")
