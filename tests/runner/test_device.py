import json

import pytest

from tests.runner.standins import MI300X, hide_real_gpus, install_amd_smi, install_tool
from waveport.results import Device
from waveport.runner import device
from waveport.runner.device import NoDeviceError, find_amd_device, find_nvidia_device

AGENT = """\
*******
Agent {}
*******
  Name:                    {}
  Marketing Name:          {}
  Vendor Name:             AMD
  Device Type:             {}
  ISA Info:
    ISA 1
      Name:                    amdgcn-amd-amdhsa--gfx9-4-generic:sramecc+:xnack-
"""
CPU = "ROCk module is loaded\n" + AGENT.format(1, "AMD EPYC 9654", "AMD EPYC 9654", "CPU")


@pytest.fixture
def tools(tmp_path, monkeypatch):
    hide_real_gpus(tmp_path / "bin", monkeypatch)
    return tmp_path / "bin"


def test_rocminfo_lists_gpus_after_the_processors(tools, tmp_path):
    gpus = [AGENT.format(n, "gfx942   ", "AMD Instinct MI300X   ", "GPU  ") for n in range(2, 10)]
    install_tool(tools, "rocminfo", CPU + "".join(gpus))
    (tmp_path / "rocm/.info").mkdir(parents=True)
    (tmp_path / "rocm/.info/version").write_text("6.4.1-83\n")

    assert find_amd_device() == Device(
        vendor="amd",
        name="AMD Instinct MI300X",
        architecture="gfx942",
        count=8,
        rocm="6.4.1",
        detected_by="rocminfo",
    )


@pytest.mark.parametrize(
    "listing",
    [
        json.dumps([MI300X], indent=4),
        json.dumps({"gpu_data": [MI300X]}),
        json.dumps(MI300X),
        "[WARNING] not in the render group\n" + json.dumps([MI300X], indent=4) + "\nbye",
    ],
    ids=["list", "wrapped", "single", "warnings"],
)
def test_amd_smi_in_each_of_its_shapes(tools, listing):
    install_tool(tools, "amd-smi", listing)
    found = find_amd_device()
    assert (found.name, found.architecture, found.count) == ("AMD Instinct MI300X", "gfx942", 1)


def test_the_board_names_a_card_whose_market_name_is_an_id(tools):
    install_tool(tools, "amd-smi", json.dumps([MI300X | {"asic": {"market_name": "0x74a1"}}]))
    found = find_amd_device()
    assert (found.name, found.architecture) == ("AMD Instinct MI300X OAM", None)


def test_tools_are_also_found_in_the_rocm_installation(tools, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    install_amd_smi(tmp_path / "rocm/bin")
    assert find_amd_device().detected_by == "amd-smi"


@pytest.mark.parametrize(
    "listing", ["[]", '{"gpu_data": []}', '{"error": "x", "code": -2}', '[{"asic": "N/A"}]', "{"]
)
def test_an_answer_without_a_gpu_is_none(tools, listing):
    install_tool(tools, "rocminfo", CPU)
    install_tool(tools, "amd-smi", listing)
    with pytest.raises(NoDeviceError, match="rocminfo lists no GPU; amd-smi lists no GPU"):
        find_amd_device()


def test_a_failing_or_hanging_tool_is_named(tools, monkeypatch):
    install_tool(tools, "rocminfo", "Unable to open /dev/kfd", status=1)
    (tools / "amd-smi").write_text("#!/bin/sh\nsleep 60\n")
    monkeypatch.setattr(device, "PROBE_SECONDS", 1)
    with pytest.raises(NoDeviceError, match=r"failed \(Unable to open /dev/kfd\).*no answer"):
        find_amd_device()


def test_nvidia(tools):
    with pytest.raises(NoDeviceError, match="lists no GPU"):
        find_nvidia_device()
    install_tool(tools, "nvidia-smi", "NVIDIA H200, 9.0\nNVIDIA H200, 9.0")
    found = find_nvidia_device()
    assert (found.name, found.architecture, found.count) == ("NVIDIA H200", "sm_90", 2)


def test_amd_smi_names_a_card_that_rocminfo_leaves_blank(tools):
    install_tool(tools, "rocminfo", CPU + AGENT.format(2, "gfx942", "", "GPU"))
    install_amd_smi(tools)

    assert find_amd_device().name == "AMD Instinct MI300X"


@pytest.mark.parametrize("status", [0, 1])
def test_a_card_that_the_user_may_not_open_is_not_usable(tools, status):
    said = "ROCk module is loaded\nUnable to open /dev/kfd read-write: Permission denied\n"
    install_tool(tools, "rocminfo", said + "ci is not member of the render group. " * 10, status)
    install_amd_smi(tools)

    with pytest.raises(NoDeviceError, match=r"/dev/kfd read-write: Permission denied\. The user"):
        find_amd_device()
