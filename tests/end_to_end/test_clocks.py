"""Clock control, on sysfs trees that the tests make, and meddle with as a vendor would."""

import ctypes
import fcntl
import os
import random
import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from clock_rig import (
    CLUSTER_LIMITS,
    KGSL,
    LEVELS,
    MALI,
    MALI_LIMITS,
    Phone,
    kill_and_recover,
    slowly,
    work,
)
from heat_rig import Api, config, until
from programs import DAEMON, preloading, run


@pytest.fixture
def phone(tmp_path):
    return Phone(tmp_path)


@contextmanager
def writes_in(folder):
    """Gives a list that ends up with the name of each file written, in order."""
    libc, in_close_write, names = ctypes.CDLL(None), 8, []
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), bytes(folder), in_close_write) >= 0
        yield names
        names += (name.decode() for name in re.findall(rb"[a-z_]{5,}", events.read(65536)))


def test_an_adreno_is_set_only_on_change_and_given_back(phone):
    with phone.serve() as daemon:
        assert phone.untouched()
        assert (slowly(daemon).gpu_mhz, phone.read(LEVELS)) == (124.8, (3, 3))
        with writes_in(phone.root / KGSL) as written:
            assert (work(daemon).gpu_mhz, phone.read(LEVELS)) == (680, (0, 3))
            slowly(daemon)
        assert [name for name in written if "pwrlevel" in name] == ["max_pwrlevel"] * 2
        assert Api(daemon).status().clocks.changes == 3
        assert phone.read([f"{KGSL}/gpuclk"]) == (124_800_000,)

        until(Api(daemon).status, lambda s: not s.clocks.held)
        assert phone.untouched()
        slowly(daemon)
        status = daemon.status()
        assert (status["clock_devices"], status["clock_writes_refused"]) == (["kgsl-3d0"], 0)
    assert phone.untouched()
    assert phone.read([f"{KGSL}/thermal_pwrlevel"]) == (0,)
    assert not list(phone.folder.glob("state/*.journal"))


def test_clocks_come_back_after_sigkill(phone):
    def kill(daemon):
        slowly(daemon)
        daemon.process.kill()
        daemon.process.wait()
        assert phone.read(LEVELS) == (3, 3)

    kill(phone.serve())
    assert "clocks restored: 1" in phone.restore()
    assert phone.untouched()
    assert "clocks restored: 0" in phone.restore()

    kill(phone.serve())
    with phone.serve("--policy", "none"):
        assert phone.untouched()

    kill(phone.serve())
    [journal] = phone.folder.glob("state/*.journal")
    journal.write_text(journal.read_text().replace("0 - kgsl", "1 - kgsl"))
    assert "damaged" in phone.restore()
    assert phone.read(LEVELS) == (3, 3)


def test_a_journal_from_another_boot_is_ignored(phone):
    def stamp(boot_id):
        fnv = 0xCBF29CE484222325
        for byte in f"clock journal 2\n{boot_id}".encode():
            fnv = (fnv ^ byte) * 0x100000001B3 % 2**64
        return f"{fnv:016x}"

    with phone.serve() as daemon:
        slowly(daemon)
        [journal] = phone.folder.glob("state/*.journal")
        text = journal.read_text()
    this_boot = stamp(Path("/proc/sys/kernel/random/boot_id").read_text().strip())
    phone.write(LEVELS[0], 2)

    journal.write_text(text.replace(this_boot, stamp("another boot")))
    assert "clocks restored: 0" in phone.restore()
    assert phone.read(LEVELS) == (2, 3)
    journal.write_text(text)
    assert "clocks restored: 1" in phone.restore()


def test_clocks_come_back_whenever_the_kill_falls(phone):
    seeded = random.Random(1)
    for _ in range(8):
        assert kill_and_recover(phone, seeded)
        assert phone.untouched()


def test_a_live_daemon_keeps_its_clocks_to_itself(phone):
    with phone.serve() as daemon:
        second = ("--listen", f"unix:{phone.folder}/second", "--sysfs-root", phone.root)
        refusal = run(DAEMON, "serve", *second, *phone.model, status=1).stderr
        assert "another daemon controls the clock of kgsl-3d0" in refusal
        slowly(daemon)
        assert "a running daemon holds the clocks" in phone.restore()
        assert phone.read(LEVELS) == (3, 3)


def test_the_caps_of_others_are_never_lifted(phone):
    phone.write(LEVELS[0], 1)
    with phone.serve() as daemon:
        api = Api(daemon)
        assert (work(daemon).gpu_mhz, phone.read(LEVELS)) == (550, (1, 3))
        phone.vendor_writes(LEVELS[0], 2)
        until(api.status, lambda s: s.gpu_cap_mhz == 401)
        assert (work(daemon).gpu_mhz, phone.read(LEVELS)) == (401, (2, 3))
        assert api.status().clocks.overwritten == 1
    assert phone.read(LEVELS) == (2, 3)


def test_a_boost_is_neither_fought_nor_left_on(phone):
    phone.vendor_writes(LEVELS[1], 1)
    with phone.serve() as daemon:
        slowly(daemon, frames=25)
        assert phone.read(LEVELS) == (1, 1)
        phone.vendor_writes(LEVELS[1], 3)
        until(lambda: slowly(daemon), lambda _: phone.read(LEVELS) == (3, 3))
        clocks = Api(daemon).status().clocks
        assert (clocks.refused, clocks.overwritten, clocks.note) == (0, 0, "")
    assert phone.untouched()


def test_devfreq_and_cpufreq_are_set_when_the_config_names_them(phone):
    (phone.root / KGSL / "gpuclk").unlink()
    phone.write(f"{MALI}/cur_freq", 300000000)
    with phone.serve(*config(phone.folder, '[clocks]\ndevices = ["*.gpu", "policy4"]\n')) as daemon:
        api = Api(daemon)
        assert work(daemon).gpu_mhz == 1000
        assert phone.read(MALI_LIMITS + CLUSTER_LIMITS) == (10**9, 10**9, 2400000, 2400000)
        assert slowly(daemon).gpu_mhz == 300
        assert phone.read(MALI_LIMITS + CLUSTER_LIMITS + LEVELS) == (
            *(3 * 10**8, 3 * 10**8),
            *(408000, 408000),
            *(0, 3),
        )
        # Our own cap is not throttling.
        seen = len(api.history().samples)
        sample = until(api.history, lambda h: len(h.samples) > seen).samples[-1]
        assert (sample.gpu_cap_mhz, sample.throttled) == (1000, False)
    assert phone.untouched()


def test_a_refused_write_is_counted_and_planned_around(phone):
    with (
        phone.serve() as daemon,
        open(os.memfd_create("cap", os.MFD_ALLOW_SEALING), "w") as sealed,
    ):
        # A sealed file refuses every write, even root's.
        sealed.write("0\n")
        sealed.flush()
        fcntl.fcntl(sealed, fcntl.F_ADD_SEALS, fcntl.F_SEAL_WRITE)
        (phone.root / LEVELS[0]).unlink()
        (phone.root / LEVELS[0]).symlink_to(f"/proc/{os.getpid()}/fd/{sealed.fileno()}")
        assert slowly(daemon).exit == 1
        clocks = Api(daemon).status().clocks
        assert clocks.refused == 1
        assert "cannot write" in clocks.note
        until(lambda: work(daemon), lambda reply: not reply.HasField("gpu_mhz"))


def test_a_clamped_write_is_counted_and_planned_around(phone):
    phone.write(f"{LEVELS[0]}.asked", 0)  # the cap takes every write, and stays where it is
    with phone.serve(env=preloading("diverted_writes")) as daemon:
        api = Api(daemon)
        slowly(daemon)
        assert 0 < api.status().clocks.refused < 20
        until(lambda: slowly(daemon, frames=25), lambda reply: not reply.HasField("gpu_mhz"))
        clocks = api.status().clocks
        assert (clocks.held, clocks.note) == (False, "the driver does not keep what is written")
        assert phone.untouched()
        assert phone.read([f"{LEVELS[0]}.asked"]) == (0,)


@pytest.mark.parametrize(
    ("flag", "setting", "note"),
    [
        ("--private", "", "a private daemon writes no clocks"),
        ("--policy=atm", "", "this policy leaves them alone"),
        ("--policy=planner", "control = false", "clocks.control is false"),
        ("--policy=planner", 'devices = ["policy7"]', "is named policy7"),
    ],
)
def test_status_says_why_no_clock_is_set(phone, flag, setting, note):
    with phone.serve(flag, *config(phone.folder, f"[clocks]\n{setting}\n")) as daemon:
        assert not slowly(daemon).HasField("gpu_mhz")
        assert phone.untouched()
        assert note in daemon.client("status").stdout


def test_no_clock_is_set_without_a_journal(phone):
    with phone.serve() as daemon:
        (phone.folder / "state").rename(phone.folder / "moved")
        (phone.folder / "state").touch()
        slowly(daemon)
        assert phone.untouched()
        assert "the journal cannot be written" in Api(daemon).status().clocks.note
