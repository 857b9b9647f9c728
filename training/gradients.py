"""Binds gradients.cc to PyTorch's autograd."""

import ctypes
import functools
import platform
import subprocess
import tempfile
from pathlib import Path

import torch
from network import CHANNELS, MARGIN, Branch
from patches import SIDE
from torch import Tensor
from torch.nn.functional import pad, pixel_unshuffle

_ONE_AXIS = torch.tensor(
    [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]
).div(24)
_TAPS_TO_POINTS = torch.kron(_ONE_AXIS, _ONE_AXIS)
# A patch's outer two pixels see its padding, as few of a frame's do, so they count for less.
BORDER_WEIGHT = 0.1


class _Call(ctypes.Structure):
    _fields_ = (
        ("counts", ctypes.c_int * 3),
        ("tensors", ctypes.c_void_p * 17),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "gradients.so")
        source = Path(__file__).with_suffix(".cc")
        flags = ["-std=c++20", "-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        if platform.machine() == "x86_64":
            flags.append("-mprefer-vector-width=512")
        subprocess.run(["c++", *flags, source, "-o", built], check=True)
        return ctypes.CDLL(str(built))


def _matrices(taps: Tensor) -> Tensor:
    """[layers, outputs, 16, 3, 3] to [layers, 36, outputs, 16]."""
    return (taps.flatten(3) @ _TAPS_TO_POINTS.T).permute(0, 3, 1, 2)


def add_gradients(branch: Branch, small: Tensor, large: Tensor, weights: Tensor) -> None:
    """Of the weighted sum of rms errors.

    Patches are [N, SIDE + 4, SIDE + 4], their pictures twice SIDE, and the weights [N, heads].
    """
    centre = small[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
    wanted = pixel_unshuffle(large[:, None], 2).permute(0, 2, 3, 1) - centre[..., None]
    pixel_weights = pad(torch.ones(SIDE - 4, SIDE - 4), (2,) * 4, value=BORDER_WEIGHT)
    trunk, heads = _matrices(branch.trunk_taps()), _matrices(branch.head_taps())
    parameters = [branch.stem_taps().flatten(1).T, branch.biases(), branch.slope, trunk, heads]
    gradients = [torch.zeros(parameter.shape) for parameter in parameters]
    with torch.no_grad():
        tensors = [
            torch.tensor(branch.head_depths, dtype=torch.int32),
            small,
            wanted,
            pixel_weights / pixel_weights.sum(),
            weights,
            trunk.mT,
            pad(heads.mT, (0, CHANNELS - 4)),
            *parameters,
            *gradients,
        ]
        dense = [tensor.contiguous() for tensor in tensors]
    call = _Call(
        (len(small), len(trunk), len(heads)),
        tuple(tensor.data_ptr() for tensor in dense),
    )
    _library().add_gradients(ctypes.byref(call))
    torch.autograd.backward(parameters, gradients)
