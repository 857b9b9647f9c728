"""Writes a trained network as plain ONNX."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from network import MARGIN, Branch, Network
from onnx import helper, numpy_helper
from torch import Tensor

FORMAT_VERSION = "1"


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.exits: list[str] = []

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


def _add_branch(graph: _Graph, branch: Branch, prefix: str, features: str) -> None:
    heads = dict(zip(branch.head_depths, branch.head_taps(), strict=True))
    for depth, taps in enumerate([branch.stem_taps(), *branch.trunk_taps()]):
        name = f"{prefix}.layer{depth}"
        bias, slope = branch.biases()[depth], branch.slope[depth]
        features = graph.conv(name, features, taps, bias, pad=1 if depth else 0)
        slopes = graph.constant(f"{name}.slope", slope.view(-1, 1, 1))
        features = graph.node("PRelu", f"{name}.prelu", features, slopes)
        at_zero = torch.where(bias < 0, bias * slope, bias).view(-1, 1, 1)
        shift = graph.constant(f"{name}.shift", -at_zero)
        features = graph.node("Add", f"{name}.shifted", features, shift)
        if depth in heads:
            name = f"exit{len(graph.exits) + 1}"
            detail = graph.conv(f"{name}.detail", features, heads[depth], None, pad=1)
            phases = graph.node("Add", f"{name}.phases", detail, "luma")
            graph.exits.append(graph.node("DepthToSpace", name, phases, blocksize=2, mode="CRD"))


def export(network: Network, metadata: dict[str, str], path: Path) -> None:
    graph = _Graph()
    margins = graph.constant("margins", torch.tensor(np.tile([0, 0, MARGIN, MARGIN], 2)))
    for number, branch in enumerate(network, 1):
        prefix = f"branch{number}"
        padded = graph.node("Pad", f"{prefix}.padded", "luma", margins, mode="edge")
        _add_branch(graph, branch, prefix, padded)
    outputs = [_picture(name, "double_") for name in graph.exits]
    model = helper.make_model(
        helper.make_graph(graph.nodes, path.stem, [_picture("luma", "")], outputs, graph.constants),
        producer_name="ebbscale",
        opset_imports=[helper.make_opsetid("", 13)],
        ir_version=7,
    )
    helper.set_model_props(model, {"format_version": FORMAT_VERSION, **metadata})
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)
