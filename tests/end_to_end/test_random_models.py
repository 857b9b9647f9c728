"""Any graph of the supported operators loads, and computes what ONNX Runtime does."""

import numpy as np
import pytest
from onnx_models import photograph, runtime_exits
from programs import BUILD, run
from random_models import random_model


@pytest.mark.parametrize("first_seed", range(0, 400, 100))
def test_random_graphs_load_and_save_as_they_were(tmp_path, first_seed):
    luma, saved = photograph(13, 9), tmp_path / "saved.onnx"
    for seed in range(first_seed, first_seed + 100):
        model = random_model(seed, tmp_path / "model.onnx")
        command = (BUILD / "tests/run_reference", model, saved, *luma.shape[::-1])
        output = run(*command, input=luma.tobytes(), text=False).stdout
        expected = np.array(runtime_exits(model, luma))
        pictures = np.frombuffer(output, np.uint8).reshape(expected.shape)
        assert np.abs(pictures - expected).max() <= 1, seed
        assert np.abs(runtime_exits(saved, luma) - expected).max() <= 1, seed
