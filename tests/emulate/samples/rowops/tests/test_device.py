"""Each way in which a test can end. They share the process of those before them, if it lives."""

import copy
import ctypes
import importlib.metadata
import os

import pytest
import torch
import triton
from torch.utils.cpp_extension import load

WAVE = int(os.environ["WAVEPORT_WAVE"])


@pytest.fixture(scope="module")
def kernels():
    return ctypes.CDLL(load("hazards", ["csrc/hazards.cu"], is_python_module=False))


@triton.autotune([triton.Config({"BLOCK": 64})], key=[])
@triton.jit
def in_triton(values, block: triton.language.constexpr):
    pass


def test_fault(kernels):
    values = torch.zeros(8, device="cuda")
    kernels.fill(ctypes.c_void_p(values.data_ptr()), 1, 9)


def test_too_large(kernels):
    kernels.fill(None, 2**20, 1024)


def test_matrix_cores(kernels):
    kernels.multiply()


def test_triton():
    assert in_triton.configs[0].kwargs == {"BLOCK": 64}
    in_triton[(1,)](None)


def test_an_operator_that_only_a_gpu_has():
    torch.fft.rfft(torch.ones(8, device="cuda", dtype=torch.half))


def test_crash():
    os.abort()


def test_the_device_is_the_vendors():
    properties = torch.cuda.get_device_properties(0)
    assert properties.warp_size == WAVE
    assert bool(torch.version.hip) == properties.gcnArchName.startswith("gfx942") == (WAVE == 64)
    assert importlib.metadata.version("rowops") == "1.2"


def test_a_model_is_copied_saved_and_trained(tmp_path):
    model = copy.deepcopy(torch.nn.BatchNorm1d(2).cuda())
    model(torch.ones(3, 2).type(torch.cuda.FloatTensor)).sum().backward()
    torch.optim.SGD(model.parameters(), lr=1).step()
    torch.save(model.bias, tmp_path / "bias")
    loaded = torch.load(tmp_path / "bias")
    assert loaded.is_cuda and loaded.tolist() == [-3, -3]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_torchs_own_operators_agree_with_the_cpu(dtype):
    def work(device):
        torch.manual_seed(0)
        values = torch.randn(2, 4, 9, device=device, dtype=dtype, requires_grad=True)
        layer = torch.nn.Conv1d(4, 4, 3, groups=4).to(device, dtype)
        result = torch.cat(
            [layer(values).softmax(-1), values[..., ::2] @ values[0, :, :5].T[:, :1]], -1
        )
        result[result > 0.5] += 1
        result.sort().values[..., :2].sum().backward()
        grown = torch.empty(0, device=device, dtype=dtype)
        torch.mul(result.detach(), 2, out=grown)
        return grown, values.grad, layer.weight.grad

    for ours, theirs in zip(work("cuda"), work("cpu"), strict=True):
        assert ours.is_cuda
        torch.testing.assert_close(ours.cpu(), theirs)
