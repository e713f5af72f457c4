"""ATen operators that are followed as the simpler ones that they consist of."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Given = dict[str, Any]


def variance(given: Given) -> Tensor:
    rows: Tensor = given["self"]
    centred = rows - rows.mean(given["dim"], keepdim=True)
    mean_square: Tensor = (centred * centred).mean(given["dim"], keepdim=given["keepdim"])
    correction = 1 if given["correction"] is None else given["correction"]
    count = rows.numel() // mean_square.numel()
    return mean_square * (count / (count - correction))


DECOMPOSITIONS: dict[str, Callable[[Given], Tensor]] = {
    "var": variance,
    "std": lambda given: torch.sqrt(variance(given)),
    "addcmul": lambda given: given["self"] + given["tensor1"] * given["tensor2"] * given["value"],
    "addcdiv": lambda given: given["self"] + given["tensor1"] / given["tensor2"] * given["value"],
    "lerp": lambda given: given["self"] + (given["end"] - given["self"]) * given["weight"],
}
