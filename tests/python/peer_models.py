"""The models of docs/performance.md, as a PyG user writes them."""

import torch
import torch_geometric.nn as gnn
from torch import nn
from torch.nn import functional


def mlp(inputs, width):
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width))


class Residual(nn.Module):
    """An encoder, residual layers with batch norm, and a decoder."""

    def __init__(self, make_conv, in_channels, out_channels, hidden, edge_dim=None):
        super().__init__()
        self.encoder = nn.Linear(in_channels, hidden)
        self.edge_encoder = nn.Linear(edge_dim, hidden) if edge_dim else None
        self.convs = nn.ModuleList(make_conv() for _ in range(2))
        self.norms = nn.ModuleList(nn.BatchNorm1d(hidden) for _ in range(2))
        self.decoder = nn.Linear(hidden, out_channels)

    def forward(self, x, edge_index, edge_attr=None):
        h = self.encoder(x)
        of_edges = [self.edge_encoder(edge_attr)] if self.edge_encoder else []
        for conv, norm in zip(self.convs, self.norms, strict=True):
            h = h + norm(conv(h, edge_index, *of_edges)).relu()
        return self.decoder(h)


def gine(in_channels, out_channels, edge_dim, hidden=64):
    return Residual(lambda: gnn.GINEConv(mlp(hidden, hidden)), in_channels, out_channels, hidden, edge_dim)


def gatedgcn(in_channels, out_channels, hidden=64):
    return Residual(lambda: gnn.ResGatedGraphConv(hidden, hidden), in_channels, out_channels, hidden)


def edgeconv(in_channels, out_channels, hidden=64):
    return Residual(lambda: gnn.EdgeConv(mlp(2 * hidden, hidden)), in_channels, out_channels, hidden)


def pna(in_channels, out_channels, deg, hidden=64):
    aggregators, scalers = ["mean", "min", "max", "std"], ["identity", "amplification", "attenuation"]
    return Residual(lambda: gnn.PNAConv(hidden, hidden, aggregators, scalers, deg), in_channels, out_channels, hidden)


def transformer(in_channels, out_channels, edge_dim, hidden=64):
    def make_conv():
        return gnn.TransformerConv(hidden, hidden // 4, heads=4, edge_dim=hidden)

    return Residual(make_conv, in_channels, out_channels, hidden, edge_dim)


def normed_mlp(inputs, width):
    return nn.Sequential(mlp(inputs, width), nn.LayerNorm(width))


class MeshBlock(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.edge_mlp = normed_mlp(3 * width, width)
        self.node_mlp = normed_mlp(2 * width, width)

    def forward(self, h, e, senders, receivers):
        e = e + self.edge_mlp(torch.cat([h[receivers], h[senders], e], dim=-1))
        arrived = torch.zeros_like(h).index_add_(0, receivers, e)
        return h + self.node_mlp(torch.cat([h, arrived], dim=-1)), e


class MeshGraphNet(nn.Module):
    def __init__(self, in_channels, out_channels, edge_dim, hidden=64, blocks=2):
        super().__init__()
        self.node_encoder = normed_mlp(in_channels, hidden)
        self.edge_encoder = normed_mlp(edge_dim, hidden)
        self.blocks = nn.ModuleList(MeshBlock(hidden) for _ in range(blocks))
        self.decoder = nn.Sequential(nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, out_channels))

    def forward(self, x, edge_index, edge_attr):
        h, e = self.node_encoder(x), self.edge_encoder(edge_attr)
        for block in self.blocks:
            h, e = block(h, e, *edge_index)
        return self.decoder(h)


class GCN(nn.Module):
    def __init__(self, in_channels, out_channels, hidden=64, cached=True):
        super().__init__()
        self.conv1 = gnn.GCNConv(in_channels, hidden, cached=cached)
        self.conv2 = gnn.GCNConv(hidden, out_channels, cached=cached)

    def forward(self, x, edge_index):
        return self.conv2(self.conv1(x, edge_index).relu(), edge_index)


class ColumnEmbeddings(nn.Module):
    """A table for each column, as in OGB's encoders of atoms and bonds."""

    def __init__(self, counts, width):
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(count, width) for count in counts)

    def forward(self, kinds):
        total = 0
        for column, table in enumerate(self.tables):
            total += table(kinds[:, column])
        return total


class MoleculeGine(nn.Module):
    def __init__(self, out_channels, hidden=64, dropout=0.0):
        super().__init__()
        self.atoms = ColumnEmbeddings([119, 5, 12, 12, 10, 6, 6, 2, 2], hidden)
        self.bonds = ColumnEmbeddings([5, 6, 2], hidden)
        self.convs = nn.ModuleList(gnn.GINEConv(mlp(hidden, hidden)) for _ in range(3))
        self.norms = nn.ModuleList(nn.BatchNorm1d(hidden) for _ in range(3))
        self.head = nn.Linear(hidden, out_channels)
        self.dropout = dropout

    def forward(self, data):
        h, e = self.atoms(data.x), self.bonds(data.edge_attr)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            h = functional.dropout(norm(conv(h, data.edge_index, e)).relu(), self.dropout, self.training)
        return self.head(gnn.global_mean_pool(h, data.batch))
