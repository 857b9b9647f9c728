"""Other runtimes, each set up to run one ONNX file in float on all the cores.

Each function yields one callable for each setting worth trying. They import their libraries
themselves, because each peer runs in a process of its own.
"""

import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np

CORES = len(os.sched_getaffinity(0))


def onnx_runtime(model, inputs):
    import onnxruntime

    levels = onnxruntime.GraphOptimizationLevel
    for level in (levels.ORT_ENABLE_ALL, levels.ORT_ENABLE_EXTENDED):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.graph_optimization_level = CORES, level
        session = onnxruntime.InferenceSession(str(model), options)
        yield lambda session=session: session.run(None, inputs)[0]


def open_vino(model, inputs):
    import openvino

    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": CORES,
    }
    request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
    yield lambda: request.infer(inputs, share_inputs=True, share_outputs=True)[0]


def tencent_ncnn(model, inputs):
    import ncnn

    converter = Path(find_spec("pnnx").origin).with_name("pnnx")
    subprocess.run([converter, model.name, "fp16=0"], cwd=model.parent, check=True)
    for tile in ("23", "43", "63"):
        net = ncnn.Net()
        net.opt.num_threads = CORES
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
        net.opt.use_bf16_storage = net.opt.use_vulkan_compute = False
        for other in ("23", "43", "63"):
            setattr(net.opt, f"use_winograd{other}_convolution", other == tile)
        net.load_param(str(model.with_suffix(".ncnn.param")))
        net.load_model(str(model.with_suffix(".ncnn.bin")))

        def run(net=net):
            extractor = net.create_extractor()
            for number, picture in enumerate(inputs.values()):
                extractor.input(f"in{number}", ncnn.Mat(picture[0]))
            return np.array(extractor.extract("out0")[1])

        yield run


def alibaba_mnn(model, inputs):
    import _tools  # MNN's converter, without the wrapper that reports its use
    import MNN

    converted = str(model.with_suffix(".mnn"))
    _tools.mnnconvert(["", "-f", "ONNX", "--modelFile", str(model), "--MNNModel", converted])
    interpreter = MNN.Interpreter(converted)
    session = interpreter.createSession({"numThread": CORES, "precision": "high"})
    kind = MNN.Halide_Type_Float, MNN.Tensor_DimensionType_Caffe
    sources = {name: MNN.Tensor(p.shape, kind[0], p, kind[1]) for name, p in inputs.items()}
    picture = MNN.Tensor(interpreter.getSessionOutput(session).getShape(), *kind)

    def run():
        for name, source in sources.items():
            interpreter.getSessionInput(session, name).copyFrom(source)
        interpreter.runSession(session)
        interpreter.getSessionOutput(session).copyToHostTensor(picture)
        return picture.getNumpyData()

    yield run


PEERS = {
    "ONNX Runtime": onnx_runtime,
    "OpenVINO": open_vino,
    "ncnn": tencent_ncnn,
    "MNN": alibaba_mnn,
}
