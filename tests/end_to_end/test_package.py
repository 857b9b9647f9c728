"""The .deb, unpacked and used away from the checkout."""

import os
import re
import shutil

import api
import library
import pytest
from clock_rig import Phone, slowly
from media import PATTERN, clip, ffmpeg, luma
from programs import BUILD, ROOT, STATE_HOME, Daemon, run

pytestmark = pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="needs Debian's tools")
UNIT = "usr/lib/systemd/system/ebbscaled.service"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    [file] = folder.glob("ebbscale_*.deb")
    return file


@pytest.fixture(scope="module")
def root(package):
    run("dpkg-deb", "--extract", package, package.parent / "root")
    return package.parent / "root"


def test_it_upscales_with_the_checkout_out_of_sight(root, tmp_path, daemon):
    video = clip(tmp_path / "in.mp4")
    hide = 'mount -t tmpfs none "$1" && shift && exec "$@"'
    without_checkout = (
        "unshare",
        "--map-root-user",
        "--net",
        "--mount",
        "sh",
        "-c",
        hide,
        "-",
        ROOT,
    )
    shutil.copytree(STATE_HOME / "ebbscale", tmp_path / "ebbscale")
    env = {**os.environ, "XDG_STATE_HOME": str(tmp_path), "POCL_CACHE_DIR": str(tmp_path / "pocl")}
    env["OCL_ICD_VENDORS"] = f"{shutil.copytree(env['OCL_ICD_VENDORS'], tmp_path / 'vendors')}/"
    command = (root / "usr/bin/ebbscale", "upscale", video, "out.y4m", "--exit", 5)
    run(*without_checkout, *command, cwd=tmp_path, env=env)
    daemon.client("upscale", video, tmp_path / "expected.y4m", "--exit", 5)
    assert luma(tmp_path / "out.y4m").shape == (5, 96, 128)
    assert (tmp_path / "out.y4m").read_bytes() == (tmp_path / "expected.y4m").read_bytes()


@library.loadable
@pytest.mark.parametrize("tool", ["pkg-config", "cmake"])
def test_the_example_builds_against_the_installed_library(root, tmp_path, daemon, tool):
    example = root / "usr/share/doc/ebbscale/client/lib/example"
    lib = root / "usr/lib"
    env = {**os.environ, "PKG_CONFIG_PATH": f"{lib}/pkgconfig", "LD_LIBRARY_PATH": str(lib)}
    if tool == "cmake":
        run("cmake", "-GNinja", f"-DCMAKE_PREFIX_PATH={root}/usr", example, cwd=tmp_path)
        run("ninja", cwd=tmp_path)
    else:
        flags = run("pkg-config", "--cflags", "--libs", "ebbscale", env=env).stdout.split()
        strict = ("-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror")
        run("cc", *strict, example / "double.c", "-o", tmp_path / "double", *flags)

    video = ffmpeg("-f", "lavfi", "-t", 1, "-i", PATTERN, "-f", "rawvideo", "-")
    result = run(tmp_path / "double", 64, 48, daemon.address, input=video, text=False, env=env)
    size = 64 * 48 * 3 // 2
    frames = [api.frame(video[at : at + size]) for at in range(0, len(video), size)]
    expected = api.stream(daemon, api.settings(64, 48, layout="LAYOUT_YUV420"), *frames)
    assert result.stdout == b"".join(reply.frame.pixels for reply in expected) != b""


@library.loadable
def test_the_element_lies_where_gstreamer_looks_and_runs_from_there(root, tmp_path, daemon):
    usual = run("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").stdout.strip()
    env = {**os.environ, "GST_PLUGIN_PATH": f"{root}{usual}", "GST_REGISTRY": f"{tmp_path}/known"}
    pipeline = (
        "videotestsrc num-buffers=3 ! video/x-raw,format=I420,width=64,height=48 ! "
        f"ebbscale address={daemon.address} ! filesink location=out.yuv"
    )
    run("gst-launch-1.0", *pipeline.split(), env=env, cwd=tmp_path)
    assert (tmp_path / "out.yuv").stat().st_size == 3 * 128 * 96 * 3 // 2


def test_it_depends_on_its_libraries_and_on_an_opencl_driver(package):
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    for name in "libgrpc++", "libavformat", "ocl-icd-libopencl1", "pocl-opencl-icd | opencl-icd":
        assert name in depends
    assert "-dev" not in depends


def test_only_root_can_change_its_files_and_the_licences_are_among_them(package):
    listing = run("dpkg-deb", "--contents", package).stdout
    for line in listing.splitlines():
        assert re.match(r"(-rw-r--r--|[-d]rwxr-xr-x|lrwxrwxrwx) root/root ", line), line
    for name in "doc/ebbscale/LICENSE", "doc/ebbscale/copyright", "ebbscale/models/CREDITS.txt":
        assert f"./usr/share/{name}\n" in listing


def test_the_manuals_links_lead_to_installed_files(root):
    links = [
        (page.parent / target).resolve()
        for page in (root / "usr/share/doc/ebbscale").rglob("*.md")
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    ]
    assert root / "usr/share/ebbscale/ebbscale.proto" in links
    assert [link for link in links if not (link.exists() and link.is_relative_to(root))] == []


def test_systemd_finds_no_fault_in_the_unit(root):
    checks = ("--root", root, "--man=no", "--recursive-errors=no")
    assert run("systemd-analyze", "verify", *checks, "ebbscaled.service").stderr == ""


def test_the_units_commands_give_the_clocks_back_after_a_kill(root, short_folder):
    def command(key):
        [line] = re.findall(f"^{key}=ebbscaled (.*)", (root / UNIT).read_text(), re.MULTILINE)
        state = str(short_folder / "state")
        return line.replace("${STATE_DIRECTORY}", state).replace("$FLAGS", "").split()

    phone = Phone(short_folder)
    verb, *flags = command("ExecStart")
    assert verb == "serve"
    with Daemon(short_folder, *flags, *phone.model) as daemon:
        slowly(daemon)
        daemon.process.kill()
        daemon.process.wait()
    assert not phone.untouched()
    run(root / "usr/bin/ebbscaled", *command("ExecStopPost"), "--sysfs-root", phone.root)
    assert phone.untouched()
