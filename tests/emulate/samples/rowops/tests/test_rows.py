import pytest
import rowops
import torch


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_sums(dtype):
    rows = torch.rand(3, 200, device="cuda", dtype=dtype, requires_grad=True)
    sums = rowops.row_sum(rows)
    torch.testing.assert_close(sums, rows.sum(1))
    sums.sum().backward()
    assert rows.grad.is_cuda and rows.grad.eq(1).all()


def test_a_tensor_on_the_host_is_refused():
    with pytest.raises(RuntimeError, match="on the GPU"):
        rowops.row_sum(torch.rand(3, 200))
