"""Seeded random graphs of the supported operators."""

from typing import NamedTuple

import numpy as np
from onnx_models import Model


class Tensor(NamedTuple):
    name: str
    channels: int
    doubled: bool


class RandomModel(Model):
    def __init__(self, seed):
        super().__init__()
        self.random = np.random.default_rng(seed)
        self.tensors = [Tensor("luma", 1, False)]
        if seed % 3 == 0:
            self.further_inputs = ["moved_input", "moved_output"]
            self.tensors += [Tensor("moved_output", 1, True), Tensor("moved_input", 1, False)]

    def one_of(self, choices):
        return choices[self.random.integers(len(choices))]

    def recent(self, fits=lambda _: True):
        return self.one_of([tensor for tensor in self.tensors if fits(tensor)][-3:])

    def convolved(self, x, channels):
        name = self.conv(x.name, x.channels, channels, self.one_of([1, 3, 3, 5]))
        return Tensor(name, channels, x.doubled)

    def doubled(self, x):
        if x.channels % 4 == 0:
            return Tensor(self.shuffle(x.name, self.one_of(["CRD", "DCR"])), x.channels // 4, True)
        name = self.node("Resize", x.name, "", self.constant([1, 1, 2, 2]), mode="nearest")
        return Tensor(name, x.channels, True)

    def joined(self, x):
        y = self.recent(lambda y: y.doubled == x.doubled and y.channels in (1, x.channels))
        return self.node(
            self.one_of(["Add", "Sub", "Mul"]), *self.random.permutation([x.name, y.name])
        )

    def concatenated(self, x):
        others = (
            self.recent(lambda y: y.doubled == x.doubled) for _ in range(self.one_of([1, 2, 4]))
        )
        parts = [x, *(y for y in others if y.channels <= 8)]
        name = self.node("Concat", *(part.name for part in parts), axis=1)
        return Tensor(name, sum(part.channels for part in parts), x.doubled)

    def grow(self):
        x = self.recent()
        numbers = self.one_of([self.per_channel(x.channels, -1, 1), self.constant(0.4)])
        same_shape = [
            lambda: self.node("Relu", x.name),
            lambda: self.node("LeakyRelu", x.name, alpha=0.3),
            lambda: self.node("PRelu", x.name, numbers),
            lambda: self.node("Clip", x.name, self.constant(-0.1), self.constant(0.6)),
            lambda: self.node(self.one_of(["Add", "Sub", "Mul"]), x.name, numbers),
            lambda: self.node(self.one_of(["Add", "Sub", "Mul"]), numbers, x.name),
            lambda: self.node("Sigmoid", x.name),
            lambda: self.node("Identity", x.name),
            lambda: self.joined(x),
            lambda: self.joined(x),
        ]
        draw = self.random.random()
        if draw < 0.3:
            self.tensors.append(self.convolved(x, self.one_of([1, 3, 4, 8])))
        elif draw < 0.36 and not x.doubled:
            self.tensors.append(self.doubled(x))
        elif draw < 0.36 and x.channels <= 8:
            name = self.node("SpaceToDepth", x.name, blocksize=2)
            self.tensors.append(Tensor(name, 4 * x.channels, False))
        elif draw > 0.9 and x.channels <= 8:
            self.tensors.append(self.concatenated(x))
        else:
            self.tensors.append(x._replace(name=str(self.one_of(same_shape)())))

    def exit(self):
        x = self.tensors[-1]
        picture = self.convolved(x, 1) if x.doubled else self.doubled(self.convolved(x, 4))
        # Into the middle of the range, where clipping hides nothing.
        return self.node(
            "Add", self.node("Mul", picture.name, self.constant(0.4)), self.constant(0.4)
        )


def random_model(seed, path):
    """Saves one with two exits."""
    model, exits = RandomModel(seed), []
    for _ in range(2):
        for _ in range(7):
            model.grow()
        exits.append(model.exit())
    return model.save(path, *exits)
