"""Scores pairs of nodes, with the weights of gnnscope's decoder."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

# The two ends of each pair, whether they are linked, and their relation.
Pairs = tuple[Tensor, Tensor, Tensor]


class Decoder(torch.nn.Module):
    """The dot product has no weights, DistMult has one array, and the MLP five."""

    def __init__(self, shapes: list[list[int]]) -> None:
        super().__init__()
        self.weights = torch.nn.ParameterList(torch.zeros(shape) for shape in shapes)

    def load_first_weights(self) -> None:
        numbers = torch.from_numpy(np.fromfile("decoder.bin", np.float32))
        with torch.no_grad():
            for weight, part in zip(self.weights, numbers.split([each.numel() for each in self.weights]), strict=False):
                weight.copy_(part.view_as(weight))

    def forward(self, output: Tensor, ends: Tensor, relations: Tensor) -> Tensor:
        firsts, seconds = output.index_select(0, ends[0]), output.index_select(0, ends[1])
        weights: list[Tensor] = [each.to(output.dtype) for each in self.weights]
        if not weights:
            return (firsts * seconds).sum(1)
        if len(weights) == 1:
            return (firsts * weights[0].view(-1, output.size(1)).index_select(0, relations) * seconds).sum(1)
        of_firsts, of_seconds, hidden_bias, score, score_bias = weights
        hidden = (firsts @ of_firsts + seconds @ of_seconds + hidden_bias).relu()
        scores: Tensor = hidden @ score.flatten() + score_bias.flatten()
        return scores

    def loss(self, output: Tensor, pairs: Pairs) -> Tensor:
        ends, linked, relations = pairs
        return functional.binary_cross_entropy_with_logits(self(output, ends, relations), linked.to(output.dtype))
