"""The client built alone, scripts/build among stand-ins for Termux, and unsupported systems."""

import json
import os
import re
import shutil
import subprocess

import pytest
from programs import CLIENT, ROOT, run

DAEMONS_LIBRARIES = "spdlog|tomlplusplus|eigen|onnx|opencl"


@pytest.fixture
def script(tmp_path):
    """Runs one of scripts/ on a system with only cmake and fmt, and returns its tools' calls."""
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "calls").touch()
    tools = dict.fromkeys(("pkg", "apt-get", "sudo", "cmake"), 'echo "${0##*/} $*" >>calls')
    tools["dpkg-query"] = "case $3 in cmake | fmt) echo installed ;; *) exit 1 ;; esac"
    for name, text in tools.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)

    def call(name, *arguments, status=0, **settings):
        env = {"PATH": f"{tmp_path}:/usr/bin:/bin", **settings}
        said = run(tmp_path / "scripts" / name, *arguments, env=env, status=status).stderr
        return said, (tmp_path / "calls").read_text().splitlines()

    return call


def test_in_termux_it_installs_what_is_missing_with_pkg_and_builds_the_client(script):
    said, (install, configure, build) = script("build", TERMUX_VERSION="0.118")
    assert install.startswith("pkg install -y clang ninja ")
    assert not re.search(rf"-dev|g\+\+|cmake|fmt|{DAEMONS_LIBRARIES}", install)
    assert configure.startswith("cmake --preset client ") and build.endswith(
        "--target ebbscale libraries"
    )
    assert "the module's zip" in said


def test_elsewhere_the_client_alone_takes_none_of_the_daemons_packages(script):
    _, (_, install, configure, _) = script("build", "client")
    assert "libfmt-dev" in install and not re.search(DAEMONS_LIBRARIES, install)
    assert configure.startswith("cmake --preset client ")


def test_what_cannot_work_installs_nothing(script):
    assert script("build", "daemon", status=2) == ("usage: scripts/build [client]\n", [])
    for name in "build-deb", "build-android":
        said, calls = script(name, status=1, TERMUX_VERSION="0.118")
        assert "needs a Linux computer" in said and calls == []


def test_the_client_alone_neither_looks_for_the_daemons_libraries_nor_includes_them(tmp_path):
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("spdlog", "tomlplusplus")]
    run("cmake", "--preset", "client", "-B", tmp_path, *absent, cwd=ROOT)
    found = re.findall(r"^(\w+):(?:FILE)?PATH=", (tmp_path / "CMakeCache.txt").read_text(), re.M)
    assert "gRPC_DIR" in found and not re.search(DAEMONS_LIBRARIES, " ".join(found), re.I)

    # Debian has all headers in one folder, so a stray #include would compile.
    compiled = [row["file"] for row in json.loads((tmp_path / "compile_commands.json").read_text())]
    sources = [*ROOT.glob("client/**/*.h"), *ROOT.glob("proto/*.h")]
    sources += [ROOT / name for name in compiled if not name.startswith(str(tmp_path))]
    foreign = r'#include [<"](?:spdlog|toml|Eigen|CL/|onnx|daemon/|kernels/|governor/|thermal/)'
    assert ROOT / "client/main.cc" in sources
    assert [file for file in sources if re.search(foreign, file.read_text())] == []


def test_cmake_stops_at_once_on_another_system(tmp_path):
    said = run("cmake", ROOT, "-B", tmp_path, "-DCMAKE_SYSTEM_NAME=FreeBSD", status=1).stderr
    assert "for Linux and Android only, not for FreeBSD" in said


def test_a_client_alone_uses_a_daemon_and_says_what_it_cannot_do(tmp_path, daemon):
    alone = shutil.copy(CLIENT, tmp_path)
    run(alone, "status", "--address", daemon.address)
    said = run("unshare", "--map-root-user", "--net", alone, "status", status=1).stderr
    assert "no ebbscaled beside it to start a daemon, and none was found; attach a phone" in said


@pytest.mark.skipif("sanitizer" in CLIENT.parts[-3], reason="a sanitizer must be loaded first")
def test_a_client_that_the_linker_loaded_finds_its_files(tmp_path, daemon):
    """As Termux starts programs where Android will not execute them. `daemon` compiles kernels."""
    [loader] = re.findall(r"/\S+/ld-linux\S+", subprocess.check_output(["ldd", CLIENT], text=True))
    linker = shutil.copy(loader, tmp_path / "linker64")
    command = ("unshare", "--map-root-user", "--net", linker, CLIENT, "status")
    assert "no ebbscaled beside it" in run(*command, status=1).stderr
    env = {**os.environ, "TERMUX_EXEC__PROC_SELF_EXE": str(CLIENT)}
    assert run(*command, env=env).stderr == "using a private daemon\n"
