import contextlib
import os

import pytest
from heat_rig import cut_model
from media import clip
from programs import DAEMON, ROOT, run
from rig import HERE, TOOLS, Phone


@pytest.fixture(scope="session", autouse=True)
def _adb_server(tmp_path_factory):
    ours = os.readlink("/proc/self/ns/net")
    if os.environ.get("EBBSCALE_OUTER_NET", ours) == ours:
        pytest.exit("these tests need a private network; run scripts/test-adb", returncode=2)
    run("ip", "link", "set", "lo", "up")
    home = str(tmp_path_factory.mktemp("home"))
    adb = TOOLS / "usr/lib/android-sdk/platform-tools/adb"
    (libraries,) = TOOLS.glob("usr/lib/*/android")
    for name in [name for name in os.environ if name.startswith(("ADB", "ANDROID"))]:
        del os.environ[name]
    os.environ.update(ADB=str(HERE / "adb"), RIG_ADB=str(adb), LD_LIBRARY_PATH=str(libraries))
    os.environ.update(HOME=home, TMPDIR=home, ADB_MDNS="0", ADB_EMU="0", ADB_USB="0")
    run(adb, "start-server")
    yield
    run(adb, "kill-server")


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    """With this computer's daemon, which the test phone can run."""
    file = tmp_path_factory.mktemp("bundle") / "bundle.tar.gz"
    run(ROOT / "scripts/make-bundle", DAEMON, file)
    return file


@pytest.fixture
def plug_in(tmp_path_factory, bundle):
    with contextlib.ExitStack() as phones:
        yield lambda kind, **options: phones.enter_context(
            Phone(tmp_path_factory.mktemp("phone"), kind, bundle, **options)
        )


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """Flags for a daemon that starts quickly."""
    folder = tmp_path_factory.mktemp("config")
    cut_model(folder / "small.onnx", exits=2)
    (folder / "quick.toml").write_text(
        "kernels.family = 'plain'\n"
        "launch.mode = 'fixed'\n"
        "models = {video = 'small.onnx', clean = 'small.onnx'}\n"
    )
    return "--config", folder / "quick.toml"


@pytest.fixture(scope="session")
def long_clip(tmp_path_factory):
    return clip(
        tmp_path_factory.mktemp("clip") / "long.y4m",
        "-s",
        "16x16",
        "-pix_fmt",
        "yuv420p",
        seconds=300,
    )
