"""Writes trained branches as plain ONNX."""

from pathlib import Path
from typing import Any

import onnx
import torch
from network import LUMA_SIDE, PHASES, Branch, Head
from onnx import helper, numpy_helper
from torch import Tensor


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

    def pad_edges(self, name: str, source: str, margin: int) -> str:
        margins = self.constant(f"{name}.margins", torch.tensor([0, 0, margin, margin] * 2))
        return self.node("Pad", name, source, margins, mode="edge")

    def conv(self, name: str, source: str, taps: Tensor, bias: Tensor | None = None) -> str:
        inputs = [source, self.constant(f"{name}.weights", taps)]
        if bias is not None:
            inputs.append(self.constant(f"{name}.bias", bias))
        pads = [0 if source.endswith(".padded") else taps.shape[-1] // 2] * 4
        return self.node("Conv", name, *inputs, kernel_shape=taps.shape[2:], pads=pads)

    def activate(self, sums: str, bias: Tensor, slope: Tensor) -> str:
        """The sums have the bias already."""
        slopes = self.constant(f"{sums}.slope", slope.view(-1, 1, 1))
        at_zero = torch.where(bias < 0, bias * slope, bias).view(-1, 1, 1)
        bent = self.node("PRelu", f"{sums}.prelu", sums, slopes)
        return self.node("Add", f"{sums}.shifted", bent, self.constant(f"{sums}.shift", -at_zero))


def _with_centre(taps: Tensor, values: Tensor) -> Tensor:
    result, middle = taps.clone(), taps.shape[-1] // 2
    result[:, :, middle, middle] += values
    return result


def _add_stem(graph: _Graph, branch: Branch, name: str) -> str:
    bias, slope = branch.activations[0]
    taps = branch.luma_taps().clone()
    if not branch.shape.history:
        return graph.activate(graph.conv(name, "luma.padded", taps, bias), bias, slope)
    # It was trained on the moved pictures less the luma.
    taps[:, :, 1:-1, 1:-1] -= branch.history_taps().sum(1, keepdim=True)
    history = graph.conv(f"{name}.history", "moved.padded", branch.history_taps())
    luma = graph.conv(f"{name}.luma", "luma.padded", taps, bias)
    return graph.activate(graph.node("Add", name, luma, history), bias, slope)


def _add_exit(graph: _Graph, head: Head, features: str, history: bool) -> None:
    name = f"exit{len(graph.exits) + 1}"
    if head.shape.neck:
        bias, slope = head.activation[0]
        features = graph.activate(
            graph.conv(f"{name}.neck", features, head.neck_taps(), bias), bias, slope
        )
    if history:
        logits = graph.conv(f"{name}.logits", features, head.gate_taps(), head.gate_bias)
        graph.node("Sigmoid", f"{name}.gate", logits)
    scaled = graph.conv(
        f"{name}.scaled", "luma.padded", _with_centre(head.scaler_taps(), torch.ones(PHASES, 1))
    )
    detail = graph.conv(f"{name}.detail", features, head.detail_taps())
    phases = graph.node("Add", f"{name}.estimate", detail, scaled)
    if history:
        change = graph.node("Sub", f"{name}.change", phases, "moved.phases")
        gated = graph.node("Mul", f"{name}.gated", change, f"{name}.gate")
        phases = graph.node("Add", f"{name}.blend", gated, "moved.phases")
    graph.exits.append(graph.node("DepthToSpace", name, phases, blocksize=2, mode="CRD"))


def _add_branch(graph: _Graph, branch: Branch, prefix: str) -> None:
    features = [_add_stem(graph, branch, f"{prefix}.stem")]
    for depth, taps in enumerate(branch.trunk_taps(), 1):
        bias, slope = branch.activations[depth]
        residual = _with_centre(taps, torch.eye(len(taps)))
        sums = graph.conv(f"{prefix}.layer{depth}", features[-1], residual, bias)
        features.append(graph.activate(sums, bias, slope))
    for head in branch.heads:
        _add_exit(graph, head, features[head.shape.depth], branch.shape.history)


def _picture(name: str, prefix: str = "") -> onnx.ValueInfoProto:
    shape: list[int | str] = [1, 1, f"{prefix}height", f"{prefix}width"]
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def export(branches: list[Branch], metadata: dict[str, str], path: Path) -> None:
    graph, inputs = _Graph(), [_picture("luma")]
    graph.pad_edges("luma.padded", "luma", LUMA_SIDE // 2)
    history = any(branch.shape.history for branch in branches)
    if history:
        inputs += [_picture("moved_input"), _picture("moved_output", "double_")]
        phases = graph.node("SpaceToDepth", "moved.phases", "moved_output", blocksize=2)
        graph.pad_edges(
            "moved.padded", graph.node("Concat", "moved", phases, "moved_input", axis=1), 1
        )
    for number, branch in enumerate(branches, 1):
        _add_branch(graph, branch, f"branch{number}")
    outputs = [_picture(name, "double_") for name in graph.exits]
    model = helper.make_model(
        helper.make_graph(graph.nodes, path.stem, inputs, outputs, graph.constants),
        producer_name="ebbscale",
        opset_imports=[helper.make_opsetid("", 13)],
        ir_version=7,
    )
    helper.set_model_props(model, {"format_version": "2" if history else "1", **metadata})
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)
