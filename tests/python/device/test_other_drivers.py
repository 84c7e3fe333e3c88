"""Machines with several GPUs, old ones and small ones, through stand-in drivers."""

import textwrap

import pytest

import stand_ins
from conftest import device_id
from processes.training import run

pytestmark = pytest.mark.usefixtures("cache")

START = """
import sys, types
import numpy as np
import pinfeed as pf
pf._devices.load_nvrtc_from_wheels = lambda: None
source = pf.Arrays(np.zeros((4, 8, 8, 3), np.uint8))
def make(side=8, batch_size=2, **options):
    try:
        return pf.Loader(source, [pf.Resize((side, side))], batch_size=batch_size, **options)
    except pf.DeviceError as error:
        print(error)
"""


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drivers")
    stand_ins.build("cuda.cpp", folder / "libcuda.so.1")
    stand_ins.build("opencl.cpp", folder / "opencl.so")
    for name, major in [("13", 13), ("12", 12), ("11.2", 11)]:
        stand_ins.build("nvrtc.cpp", folder / f"libnvrtc.so.{name}", f"-DMAJOR={major}")
        (folder / name).mkdir()
        stand_ins.build("nvrtc.cpp", folder / name / f"libnvrtc.so.{name}", "-DMAJOR=13")
    return folder


def on_cuda(libraries, program, nvrtc=("13", "12"), **variables):
    names = ["libcuda.so.1", *(f"libnvrtc.so.{version}" for version in nvrtc)]
    preloaded = " ".join(str(libraries / name) for name in names)
    return run("-c", START + textwrap.dedent(program), LD_PRELOAD=preloaded, **variables)


def on_opencl(libraries, seems, program, **variables):
    device_id("opencl")
    variables |= {"LD_PRELOAD": libraries / "opencl.so", "SEEMS": seems}
    return run("-c", START + textwrap.dedent(program), **variables)


def test_an_old_gpu_gets_the_newest_nvrtc_that_knows_it(libraries):
    program = "print(make(device='cuda:0').device.name, pf._native.nvrtc_version(0))"
    assert "V100 12.0" in on_cuda(libraries, program)


def test_a_gpu_that_every_nvrtc_has_dropped_is_named(libraries):
    too_new = " ".join(map(str, [libraries / "libcuda.so.1", *libraries.glob("*/libnvrtc*")]))
    printed = run("-c", START + "make(device='cuda:0')", LD_PRELOAD=too_new)
    assert "no longer compiles for this GPU's compute capability, 7.0" in printed


def test_the_error_of_a_driver_that_does_not_start_is_shown(libraries):
    program = "make(device='cuda'); from pinfeed import _cli; _cli.main(['doctor'])"
    printed = on_cuda(libraries, program, CUDA_INIT_STATUS=803)
    assert printed.count("cuInit failed with CUDA error 803: a driver mismatch") == 2


@pytest.mark.parametrize("device", ["cuda", "auto"])
def test_a_loader_made_before_set_device_leaves_the_first_gpu_alone(libraries, device):
    program = f"""
        current = 0
        cuda = types.SimpleNamespace(is_available=lambda: True, current_device=lambda: current)
        sys.modules["torch"] = types.SimpleNamespace(cuda=cuda, from_dlpack=None)
        loader = make(device="{device}", framework="torch", decode="device", transfer="copy")
        loader.load_state_dict({{**loader.state_dict(), "epoch": 3}})
        print(loader.device.id, flush=True)
        current = 1
        print(len(loader), loader.device.id, loader.epoch, "V100" in str(loader))
    """
    assert on_cuda(libraries, program).splitlines() == ["cuda:0", "context on 1", "2 cuda:1 3 True"]


@pytest.mark.parametrize("variable", ["LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"])
def test_auto_gives_the_ranks_of_a_machine_its_gpus_in_turn(libraries, variable):
    program = f"""
        import os
        for rank in range(3):
            os.environ["{variable}"] = str(rank)
            print(make(device="auto").device.id, end=" ")
    """
    assert on_cuda(libraries, program) == "cuda:0 cuda:1 cuda:0 "
    assert on_opencl(libraries, "gpus", program) == "opencl:0 opencl:1 opencl:0 "


def test_an_embedded_device_is_listed_only_with_64_bit_integers(libraries):
    program = "print(any(device.kind == 'opencl' for device in pf.devices()))"
    assert on_opencl(libraries, "embedded", program) == "False\n"
    assert on_opencl(libraries, "embedded64", program) == "True\n"


def test_a_device_that_is_not_listed_is_named_with_the_cause(libraries):
    printed = on_opencl(libraries, "embedded", "make(device='opencl')")
    assert "cannot be used, because it has the embedded profile" in printed
    assert "pocl-opencl-icd" not in printed


def test_no_buffer_is_larger_than_the_device_allows(libraries):
    program = """
        print(len(list(make(device="opencl", decode="device"))))
        make(side=1024, batch_size=16, device="opencl")
    """
    printed = on_opencl(libraries, "small", program)
    assert "2\nout of memory" in printed and "allows 48.0 MiB in one" in printed


def test_an_allocation_that_finds_no_resources_is_out_of_memory(libraries):
    printed = on_opencl(libraries, "full", "make(device='opencl')")
    assert "out of memory on opencl:0" in printed and "OpenCL error -5" in printed


LAUNCHERS = {
    "torchrun": {"LOCAL_WORLD_SIZE": 2},
    "Lightning": {"MASTER_ADDR": "127.0.0.1", "WORLD_SIZE": 2, "LOCAL_RANK": 1},
    "a process group alone": {},
}


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_two_ranks_on_a_machine_share_its_cores(launcher):
    program = f"""
        if {not LAUNCHERS[launcher]}:
            group = dict(is_available=lambda: 1, is_initialized=lambda: 1)
            group |= dict(get_rank=lambda: 1, get_world_size=lambda: 2)
            sys.modules["torch.distributed"] = types.SimpleNamespace(**group)
            cuda = types.SimpleNamespace(device_count=int)
            sys.modules["torch"] = types.SimpleNamespace(cuda=cuda)
        make()
        print(pf._native.default_threads())
    """
    alone = int(run("-c", START + "print(pf._native.default_threads())"))
    shared = int(run("-c", START + textwrap.dedent(program), **LAUNCHERS[launcher]))
    assert shared == max(alone // 2, 1)
