"""The user's own files, upgrades, and deploys that fail."""

import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from heat_rig import cut_model, until
from programs import BUILD, ROOT
from rig import SECRET, Phone

STAGING = "/data/local/tmp/ebbscale-staging"


def models(phone):
    return {model["name"]: len(model["exits"]) for model in phone.json("status")["models"]}


def test_own_files_arrive_whole_and_outlast_an_upgrade_and_a_failed_one(plug_in, quick, tmp_path):
    phone = plug_in("magisk")
    folder = tmp_path / "$(touch x) '한글'"
    folder.mkdir()
    shutil.copy(ROOT / "tests/models/long_skip_dynamo.onnx", folder / "a; `b`.onnx")
    shutil.copy(ROOT / "tests/models/long_skip_dynamo.onnx.data", folder)
    profile = "name = 'mine'\ngpu = {sensors = ['gpuss-0'], critical_c = 80}\n"
    (folder / "my phone.toml").write_text(profile)
    cut_model(folder / "small.onnx", exits=2)
    config = folder / "config.toml"
    config.write_text(quick[1].read_text() + "thermal.profile = 'my phone.toml'\n")

    phone.deploy("--config", config, "--model", f'"; $HOME={folder}/a; `b`.onnx')
    served = {"video": 2, "clean": 2, '"; $HOME': 1}
    assert (models(phone), phone.json("status")["profile"]) == (served, "mine")

    before = phone.daemons()
    assert "keep its config" in phone.deploy().stderr
    assert models(phone) == served
    assert len(phone.daemons()) == 1 and phone.daemons() != before

    installed = phone.files()
    (tmp_path / "broken.onnx").write_text("not a model")
    said = phone.deploy(*quick, "--model", tmp_path / "broken.onnx", status=1).stderr
    assert "broken.onnx" in said and "the earlier install is back" in said
    assert (models(phone), phone.files()) == (served, installed)


def test_a_first_deploy_that_fails_leaves_nothing(plug_in, quick):
    phone = plug_in("userdebug")
    phone.driver.unlink()
    said = phone.deploy(*quick, "--reboot", status=1).stderr
    assert "no OpenCL library found" in said and "nothing is left installed" in said
    assert (phone.files(), phone.daemons()) == (phone.as_new, [])


def test_state_from_before_outlives_a_failed_deploy_but_not_undeploy(plug_in, quick):
    phone = plug_in("userdebug")
    phone.driver.unlink()
    left_by_an_update = phone.folder / "data/adb/ebbscale/launch-table"
    left_by_an_update.parent.mkdir()
    left_by_an_update.write_text("measured")
    phone.deploy(*quick, "--reboot", status=1)
    assert left_by_an_update.read_text() == "measured"
    phone.reboot()  # after which adb is not root, and cannot see it
    phone.client("undeploy")
    assert phone.files() == phone.as_new


def spoil_driver(phone, fault):
    """Returns the file that keeps the fault in place."""
    phone.driver.unlink()
    shutil.copy(BUILD / "tests/drivers/libfaulty_driver.so", phone.driver)
    file = phone.folder / "dev/fault"
    file.write_text(fault)
    return file


def test_a_driver_that_crashes_on_the_fast_kernels_gets_the_plain_ones(plug_in, quick):
    phone = plug_in("magisk")
    spoil_driver(phone, "abort")
    config = quick[1].with_name("fast.toml")
    config.write_text(quick[1].read_text().replace("plain", "cpu"))
    phone.deploy("--config", config)
    assert "driver crashed" in phone.json("status")["kernels_note"]


def test_the_phone_finishes_a_deploy_by_itself_if_the_cable_is_pulled(plug_in, quick):
    phone = plug_in("magisk")
    work = phone.folder / "data/adb/ebbscale/deploy"
    hang = spoil_driver(phone, "hang")  # so that the deploy cannot finish first
    with ThreadPoolExecutor() as meanwhile:
        deploying = meanwhile.submit(phone.deploy, *quick, status=1)
        until(work.exists, bool)
        phone.tell_init("rig.cable", "pulled")
        assert "its cable was pulled" in deploying.result().stderr
    hang.unlink()
    until(work.exists, lambda exists: not exists)
    assert "listening on" in phone.log()
    assert "/data/adb/modules/ebbscale/service.sh" in phone.files()


def test_the_shell_user_cannot_slip_a_file_in(plug_in, quick):
    phone = plug_in("magisk")
    changed = f"echo reboot >>$(grep -l 'Run at each boot' {STAGING}/* | head -n 1)"
    said = phone.deploy(*quick, env={"RIG_AFTER_PUSH": changed}, status=1).stderr
    assert "service.sh changed on its way" in said
    assert phone.files() == phone.as_new

    endless = f"f=$(grep -l ^id=ebb {STAGING}/* | head -n 1); ln -sf /dev/zero $f"
    assert (
        "changed on its way"
        in phone.deploy(*quick, env={"RIG_AFTER_PUSH": endless}, status=1).stderr
    )

    # One file added, and one swapped for a link to a copy that it could change later.
    linked = f"cd {STAGING}; touch post-fs-data.sh; f=$(grep -l ^id=ebb * | head -n 1)"
    linked += "; mv $f ../copy; ln -s /data/local/tmp/copy $f"
    phone.deploy(*quick, env={"RIG_AFTER_PUSH": linked})
    installed = list((phone.folder / "data/adb").rglob("*"))
    assert not any(path.is_symlink() or path.name == "post-fs-data.sh" for path in installed)


def test_a_program_that_holds_the_socket_is_not_taken_for_the_daemon(plug_in, quick):
    phone = plug_in("magisk")
    phone.deploy(*quick, "--route", "trial")
    phone.shell("mv /data/local/tmp/ebbscale /data/local/tmp/other")
    assert "another program holds the socket" in phone.deploy(*quick, status=1).stderr


def test_a_daemon_that_init_runs_as_the_first_release_did_is_named_and_replaced(
    plug_in: Callable[[str], Phone], quick: tuple[str, Path]
) -> None:
    phone = plug_in("kernelsu")
    phone.deploy(*quick)
    state = "/data/adb/ebbscale"
    (phone.folder / "data/metadata/modules.rc").write_text(
        "service ebbscaled /data/adb/modules/ebbscale/bin/ebbscaled serve"
        f" --state-dir {state} --config {state}/etc/ebbscaled.toml\n"
        "    restart_period 5\n"
        "on init\n    setprop ebbscale.route module\n"
        "on property:sys.boot_completed=1\n    start ebbscaled\n"
    )
    (phone.folder / "data/adb/modules/ebbscale/service.sh").write_text("")
    phone.reboot()
    phone.await_daemon()
    phone.shell(f"rm -f {SECRET}")
    assert "run `ebbscale deploy`" in phone.client("status", status=1).stderr

    assert "restart loop until the next boot" in phone.deploy().stderr
    assert (phone.getprop("init.svc.ebbscaled"), len(phone.daemons())) == ("stopped", 1)
    phone.reboot()
    phone.await_daemon()
    assert phone.json("start")["supervisor"] == "init"


def test_su_that_refuses_is_named(plug_in):
    phone = plug_in("magisk", su="refuses")
    for result in (phone.deploy(status=1), phone.client("undeploy", status=1)):
        assert "since su refused; grant Shell root" in result.stderr
    assert phone.files() == phone.as_new
