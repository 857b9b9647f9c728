import os
import signal
import tempfile
from pathlib import Path

import pytest
from programs import BUILD, ROOT, STATE_HOME, Daemon


@pytest.fixture(scope="session", autouse=True)
def _private_state():
    """Keeps compiled kernels in the build tree, away from the user's own state folder."""
    os.environ["XDG_STATE_HOME"] = str(STATE_HOME)
    os.environ["POCL_CACHE_DIR"] = str(BUILD / "test-state/pocl")


@pytest.fixture(scope="session", autouse=True)
def _no_gpu():
    """The tests expect PoCL's kernels, and the daemon would take the developer's GPU first."""
    os.environ.setdefault("OCL_ICD_VENDORS", f"{ROOT}/tests/drivers/only_pocl/")


@pytest.fixture(scope="session", autouse=True)
def _no_phone():
    """Keeps the client away from a phone that the developer has attached."""
    os.environ["ADB"] = "/nonexistent/adb"
    os.environ.pop("ANDROID_SERIAL", None)


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A shell's background job ignores Ctrl-C, and the programs under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    """One daemon with the shipped models, for tests that leave it as they found it."""
    with Daemon(tmp_path_factory.mktemp("daemon")) as running:
        yield running


@pytest.fixture
def short_folder():
    """A folder whose path, unlike tmp_path's, leaves room for a socket's name below it."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        yield Path(name)


@pytest.fixture(scope="session", autouse=True)
def _known_leaks():
    """Keeps a sanitizer build from failing on leaks inside other people's libraries."""
    known = Path(__file__).with_name("known_leaks.txt")
    # The leak checker's guess at the thread-local storage of a dlopened driver can crash it.
    os.environ.setdefault("ASAN_OPTIONS", "intercept_tls_get_addr=0")
    os.environ.setdefault("LSAN_OPTIONS", f"suppressions='{known}':print_suppressions=0")
