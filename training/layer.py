"""Binds layer.cc to PyTorch's autograd."""

import ctypes
import functools
import platform
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

CHANNELS = 16

_ONE_AXIS = torch.tensor(
    [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]
).div(24)
_TAPS_TO_POINTS = torch.kron(_ONE_AXIS, _ONE_AXIS)


class _Call(ctypes.Structure):
    _fields_ = (("sizes", ctypes.c_int * 4), ("tensors", ctypes.c_void_p * 9))


@functools.cache
def _library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "layer.so")
        source = Path(__file__).with_suffix(".cc")
        flags = ["-std=c++20", "-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        if platform.machine() == "x86_64":
            flags.append("-mprefer-vector-width=512")
        subprocess.run(["c++", *flags, source, "-o", built], check=True)
        return ctypes.CDLL(str(built))


def _call(function: Any, outputs: int, *tensors: Tensor) -> None:
    patches, height, width, _ = tensors[0].shape
    if height % 4 or width % 4 or height * width % 128:
        raise ValueError(f"{width}x{height}: sides must be multiples of 4, and the area of 128")
    dense = [tensor.contiguous() for tensor in tensors]
    call = _Call((patches, height, width, outputs), tuple(t.data_ptr() for t in dense))
    function(ctypes.byref(call))


class _Layer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, z: Tensor, bias: Tensor, slope: Tensor, weights: Tensor) -> Tensor:
        ctx.save_for_backward(z, bias, slope, weights)
        outputs = weights.shape[1]
        padded = torch.nn.functional.pad(weights.mT, (0, CHANNELS - outputs))
        result = z.new_empty((*z.shape[:3], outputs))
        _call(_library().layer_forward, outputs, z, bias, slope, padded, result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        z, bias, slope, weights = inputs = ctx.saved_tensors
        results = (*(t.new_empty(t.shape) for t in (z, bias, slope)), torch.zeros(weights.shape))
        _call(_library().layer_backward, weights.shape[1], *inputs, gradient, *results)
        return results


def transform_weights(taps: Tensor) -> Tensor:
    """[layers, outputs, 16 × 9] taps to the [layers, 36, outputs, 16] that `layer` takes."""
    points = taps.unflatten(2, (CHANNELS, 9)) @ _TAPS_TO_POINTS.T
    return points.permute(0, 3, 1, 2).contiguous()


def layer(z: Tensor, bias: Tensor, slope: Tensor, weights: Tensor) -> Tensor:
    """conv3x3(PReLU(z + bias) - PReLU(bias)) on an NHWC batch, to 4 or 16 channels."""
    return _Layer.apply(z, bias, slope, weights)
