"""Builds small ONNX models, and runs models in ONNX Runtime for comparison."""

import numpy as np
import onnx
import onnxruntime
from motion import find_motion, move
from onnx import helper, numpy_helper
from PIL import Image
from programs import SAMPLES


class Model:
    """A graph under construction, with seeded random weights. Its input is "luma"."""

    def __init__(self, input_channels=1):
        self.nodes, self.constants = [], []
        self.input_shape = [1, input_channels, "height", "width"]
        self.further_inputs = []
        self.random = np.random.default_rng(1)

    def constant(self, values, dtype=np.float32):
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def per_channel(self, count, low, high):
        return self.constant(self.random.uniform(low, high, (count, 1, 1)))

    def node(self, operator, *inputs, **attributes):
        name = f"tensor{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def conv(self, source, inputs, outputs, side=3, **attributes):
        weights = self.random.normal(0, 0.6 / side / inputs**0.5, (outputs, inputs, side, side))
        bias = self.random.uniform(0.1, 0.3, outputs)
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [side // 2] * 4)
        return self.node("Conv", source, self.constant(weights), self.constant(bias), **attributes)

    def shuffle(self, source, mode="CRD"):
        return self.node("DepthToSpace", source, blocksize=2, mode=mode)

    def save(self, path, *outputs, opset=13):
        def picture(name, shape=None):
            return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

        inputs = [picture("luma", self.input_shape), *map(picture, self.further_inputs)]
        ends = inputs, [picture(name) for name in outputs]
        graph = helper.make_graph(self.nodes, path.stem, *ends, self.constants)
        opsets = [helper.make_opsetid("", opset)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=7), path)
        return path


def model_inputs(luma, max_code=255, last=None):
    """As docs/models.md defines them. `last` is the frame before, and its picture."""
    frame, picture = last or (luma, np.zeros(np.multiply(luma.shape, 2)))
    coarse = [each[None] >> (max_code.bit_length() - 8) for each in (luma, frame)]
    motion = find_motion(*coarse)
    motion.matched[:] &= last is not None
    pictures = (luma[None], *move(luma[None], frame[None], picture[None], motion))
    names = ("luma", "moved_input", "moved_output")
    return {
        n: (p[None] / max_code).astype(np.float32) for n, p in zip(names, pictures, strict=True)
    }


def run_session(session, luma, max_code=255, last=None):
    """Each of the model's outputs, as codes."""
    inputs = model_inputs(luma, max_code, last)
    feed = {each.name: inputs.get(each.name, inputs["luma"]) for each in session.get_inputs()}
    return [np.rint(out[0, 0].clip(0, 1) * max_code) for out in session.run(None, feed)]


def runtime_exits(path, luma, max_code=255, last=None):
    return run_session(onnxruntime.InferenceSession(str(path)), luma, max_code, last)


def photograph(width, height):
    """Part of a real picture's luma, with detail up to every edge."""
    whole = np.asarray(Image.open(SAMPLES / "astronaut.png").convert("L"))
    return whole[330 : 330 + height, 100 : 100 + width].copy()
