"""PyG models as their users write them. `--model gnnscope/examples.py:NAME` names one from any folder, and these are
the only modules that a lesson can run."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GCNConv, MessagePassing


class GCN(nn.Module):
    """The first model of PyG's tutorial."""

    def __init__(self, in_channels: int, out_channels: int, hidden: int = 64, dropout: float = 0.5) -> None:
        super().__init__()
        self.conv1 = GCNConv(in_channels, hidden)
        self.conv2 = GCNConv(hidden, out_channels)
        self.dropout = dropout

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        x = self.conv1(x, edge_index).relu()
        x = functional.dropout(x, self.dropout, self.training)
        output: Tensor = self.conv2(x, edge_index)
        return output


class GatedConv(MessagePassing):
    def __init__(self, width: int) -> None:
        super().__init__(aggr="mean")
        self.gate = nn.Linear(2 * width, width)
        self.value = nn.Linear(width, width)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        output: Tensor = self.propagate(edge_index, x=x)
        return output

    def message(self, x_i: Tensor, x_j: Tensor) -> Tensor:
        gate = torch.sigmoid(self.gate(torch.cat([x_i, x_j], dim=1)))
        message: Tensor = gate * self.value(x_j)
        return message


class GatedNet(nn.Module):
    """A layer of one's own, with residuals and layer norm."""

    def __init__(self, in_channels: int, out_channels: int, hidden: int = 64, layers: int = 2) -> None:
        super().__init__()
        self.encoder = nn.Linear(in_channels, hidden)
        self.convs = nn.ModuleList(GatedConv(hidden) for _ in range(layers))
        self.norms = nn.ModuleList(nn.LayerNorm(hidden) for _ in range(layers))
        self.decoder = nn.Linear(hidden, out_channels)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        x = self.encoder(x)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = x + norm(conv(x, edge_index)).relu()
        output: Tensor = self.decoder(x)
        return output
