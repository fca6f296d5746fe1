"""An Operator in PyTorch's graph. This module is imported only once a tensor is given."""

from typing import Any

import torch

from . import _arrays


class Product(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(batch: torch.Tensor, operator: Any) -> Any:
        return operator._multiply(_arrays.dense(batch))

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        context.operator = inputs[1]

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[Any, None]:
        return context.operator.T(gradient), None

    @staticmethod
    def jvp(context: Any, tangent: torch.Tensor, _: None) -> Any:
        return context.operator(tangent)
