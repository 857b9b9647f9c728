"""Writes a trained network as plain ONNX."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from layer import CHANNELS
from network import EXIT_DEPTHS, MARGIN, STEM_SIDE, Network
from onnx import helper, numpy_helper
from torch import Tensor

FORMAT_VERSION = "1"


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, name: str, values: Tensor) -> str:
        self.constants.append(numpy_helper.from_array(values.detach().numpy(), name))
        return name

    def node(self, operator: str, name: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def conv(self, name: str, source: str, taps: Tensor, bias: Tensor | None, pad: int) -> str:
        inputs = [source, self.constant(f"{name}.weights", taps)]
        if bias is not None:
            inputs.append(self.constant(f"{name}.bias", bias))
        return self.node("Conv", name, *inputs, kernel_shape=taps.shape[2:], pads=[pad] * 4)


def _picture(name: str, prefix: str) -> onnx.ValueInfoProto:
    shape: list[int | str] = [1, 1, f"{prefix}height", f"{prefix}width"]
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def export(network: Network, metadata: dict[str, str], path: Path) -> None:
    graph = _Graph()
    margins = graph.constant("margins", torch.tensor(np.tile([0, 0, MARGIN, MARGIN], 2)))
    features = graph.node("Pad", "padded", "luma", margins, mode="edge")
    taps = [network.stem_taps().view(CHANNELS, 1, STEM_SIDE, STEM_SIDE)]
    taps += network.trunk_taps().view(-1, CHANNELS, CHANNELS, 3, 3)
    outputs: list[onnx.ValueInfoProto] = []
    for depth, (bias, slope) in enumerate(zip(network.biases(), network.slope, strict=True)):
        name = f"layer{depth}"
        features = graph.conv(name, features, taps[depth], bias, pad=1 if depth else 0)
        slopes = graph.constant(f"{name}.slope", slope.view(-1, 1, 1))
        features = graph.node("PRelu", f"{name}.prelu", features, slopes)
        at_zero = torch.where(bias < 0, bias * slope, bias).view(-1, 1, 1)
        shift = graph.constant(f"{name}.shift", -at_zero)
        features = graph.node("Add", f"{name}.shifted", features, shift)
        if depth in EXIT_DEPTHS:
            name = f"exit{len(outputs) + 1}"
            head = network.head_taps()[len(outputs)].view(4, CHANNELS, 3, 3)
            detail = graph.conv(f"{name}.detail", features, head, None, pad=1)
            phases = graph.node("Add", f"{name}.phases", detail, "luma")
            graph.node("DepthToSpace", name, phases, blocksize=2, mode="CRD")
            outputs.append(_picture(name, "double_"))
    model = helper.make_model(
        helper.make_graph(graph.nodes, path.stem, [_picture("luma", "")], outputs, graph.constants),
        producer_name="ebbscale",
        opset_imports=[helper.make_opsetid("", 13)],
        ir_version=7,
    )
    helper.set_model_props(model, {"format_version": FORMAT_VERSION, **metadata})
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)
