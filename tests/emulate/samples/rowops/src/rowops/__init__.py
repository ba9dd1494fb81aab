import torch

from rowops import _C


class RowSum(torch.autograd.Function):
    @staticmethod
    def forward(context, rows):
        context.shape = rows.shape
        return _C.row_sum(rows.contiguous())

    @staticmethod
    def backward(context, gradient):
        return gradient[:, None].expand(context.shape)


row_sum = RowSum.apply
