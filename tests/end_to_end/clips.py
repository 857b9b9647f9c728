"""Moving pictures with a known truth, and a model with history played in ONNX Runtime."""

import itertools

import numpy as np
import onnxruntime
from onnx_models import run_session
from PIL import Image, ImageFilter
from programs import SAMPLES


def panned(count, width, height, step, corner=(110, 60), blur=0):
    """Small frames and their truth, from a camera that moves by `step` large pixels a frame."""
    scene = (
        Image.open(SAMPLES / "astronaut.png").convert("L").filter(ImageFilter.GaussianBlur(blur))
    )
    small, large = [], []
    for x, y in np.add(corner, np.outer(range(count), step)):
        box = (x, y, x + 2 * width, y + 2 * height)
        large.append(scene.resize((2 * width, 2 * height), Image.Resampling.LANCZOS, box))
        small.append(large[-1].resize((width, height), Image.Resampling.BICUBIC))
    return np.array(small), np.array(large)


def played(model, frames, exits):
    """Its pictures, with the exits taken in turn."""
    session, pictures, last = onnxruntime.InferenceSession(str(model)), [], None
    for frame, exit in zip(frames, itertools.cycle(exits)):
        pictures.append(run_session(session, frame, last=last)[exit - 1])
        last = frame, pictures[-1]
    return np.array(pictures)


def psnr_by_frame(pictures, truth):
    errors = np.subtract(pictures, truth, dtype=float)[:, 8:-8, 8:-8]
    return 10 * np.log10(255**2 / np.mean(errors**2, axis=(1, 2)))
