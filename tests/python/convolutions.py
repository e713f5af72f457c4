"""Every convolution class of PyG: how to make one, and what it takes after x and edge_index."""

import torch
import torch_geometric.nn as gnn
from torch import nn

WIDTH = 12


def mlp(inputs, outputs=8):
    return nn.Sequential(nn.Linear(inputs, 10), nn.ReLU(), nn.Linear(10, outputs))


def plain(data):
    return data.x.requires_grad_(), data.edge_index


def undirected(data):
    index = data.edge_index[:, data.edge_index[0] != data.edge_index[1]]
    return data.x.requires_grad_(), torch.cat([index, index.flip(0)], 1)


def weighted(data):
    return *plain(data), data.edge_weight


def featured(data):
    return *plain(data), data.edge_attr.requires_grad_()


def with_first_rows(data):
    return data.x.requires_grad_(), data.x.flip(1).detach().requires_grad_(), data.edge_index


def with_positions(data):
    return data.x.requires_grad_(), data.pos, data.edge_index


def typed(data):
    return *plain(data), (data.edge_weight * 2).long()


def with_node_types(data):
    return *plain(data), data.batch % 2, (data.edge_weight * 2).long()


PNA = {
    "aggregators": ["mean", "min", "max", "std"],
    "scalers": ["identity", "amplification", "attenuation"],
    "deg": torch.tensor([3, 5, 9, 4, 1]),
}

CONVOLUTIONS = [
    (lambda: gnn.AGNNConv(), plain),
    (lambda: gnn.AntiSymmetricConv(WIDTH, num_iters=2), plain),
    (lambda: gnn.APPNP(3, 0.1), weighted),
    (lambda: gnn.ARMAConv(WIDTH, 8, num_stacks=2, num_layers=2), plain),
    (lambda: gnn.CGConv(WIDTH, 5, batch_norm=True), featured),
    (lambda: gnn.ChebConv(WIDTH, 8, 3), undirected),
    (lambda: gnn.ClusterGCNConv(WIDTH, 8, diag_lambda=0.5), plain),
    (lambda: gnn.DirGNNConv(gnn.SAGEConv(WIDTH, 8)), plain),
    (lambda: gnn.DNAConv(WIDTH, heads=2), lambda data: (data.x[:, None].repeat(1, 2, 1), data.edge_index)),
    (lambda: gnn.EdgeConv(mlp(2 * WIDTH)), plain),
    (lambda: gnn.EGConv(WIDTH, 8, num_heads=2, num_bases=2), plain),
    (lambda: gnn.FAConv(WIDTH), with_first_rows),
    (lambda: gnn.FastRGCNConv(WIDTH, 8, 3), typed),
    (lambda: gnn.FeaStConv(WIDTH, 8, heads=3), plain),
    (lambda: gnn.FiLMConv(WIDTH, 8), plain),
    (lambda: gnn.GatedGraphConv(WIDTH + 2, 2), plain),
    (lambda: gnn.GATConv(WIDTH, 8, heads=3), plain),
    (lambda: gnn.GATConv(WIDTH, 8, heads=2, concat=False, edge_dim=5, add_self_loops=False, residual=True), featured),
    (lambda: gnn.GATv2Conv(WIDTH, 8, heads=3), plain),
    (lambda: gnn.GCN2Conv(WIDTH, 0.1, 0.5, 2), with_first_rows),
    (lambda: gnn.GCNConv(WIDTH, 8), plain),
    (lambda: gnn.GCNConv(WIDTH, 8), weighted),
    (lambda: gnn.GCNConv(WIDTH, 8, add_self_loops=False, flow="target_to_source"), weighted),
    (lambda: gnn.GENConv(WIDTH, 8, edge_dim=5, learn_t=True, msg_norm=True), featured),
    (lambda: gnn.GeneralConv(WIDTH, 8, 5, attention=True, heads=2, l2_normalize=True), featured),
    (lambda: gnn.GINConv(mlp(WIDTH), train_eps=True), plain),
    (lambda: gnn.GINEConv(mlp(WIDTH), eps=0.3, edge_dim=5), featured),
    (lambda: gnn.GMMConv(WIDTH, 8, 5, 3), featured),
    (lambda: gnn.GPSConv(WIDTH, gnn.GINConv(mlp(WIDTH, WIDTH)), heads=2), plain),
    (lambda: gnn.GraphConv(WIDTH, 8, aggr="max"), weighted),
    (lambda: gnn.HEATConv(WIDTH, 8, 2, 3, 4, 5, 4), lambda data: (*with_node_types(data), data.edge_attr)),
    (lambda: gnn.HypergraphConv(WIDTH, 8), plain),
    (lambda: gnn.LEConv(WIDTH, 8), weighted),
    (lambda: gnn.LGConv(), weighted),
    (lambda: gnn.MFConv(WIDTH, 8), plain),
    (lambda: gnn.MixHopConv(WIDTH, 8), plain),
    (lambda: gnn.NNConv(WIDTH, 8, mlp(5, WIDTH * 8)), featured),
    (lambda: gnn.PDNConv(WIDTH, 8, 5, 6), featured),
    (lambda: gnn.PNAConv(WIDTH, 8, **PNA), plain),
    (lambda: gnn.PNAConv(WIDTH, 8, edge_dim=5, towers=2, divide_input=True, **PNA), featured),
    (lambda: gnn.PointGNNConv(mlp(WIDTH, 3), mlp(WIDTH + 3), mlp(8, WIDTH)), with_positions),
    (lambda: gnn.PointNetConv(mlp(WIDTH + 3), mlp(8)), with_positions),
    (lambda: gnn.PointTransformerConv(WIDTH, 8), with_positions),
    (lambda: gnn.PPFConv(mlp(WIDTH + 4)), lambda data: (data.x, data.pos, data.pos.flip(1), data.edge_index)),
    (lambda: gnn.ResGatedGraphConv(WIDTH, 8, edge_dim=5), featured),
    (lambda: gnn.RGATConv(WIDTH, 8, 3), typed),
    (lambda: gnn.RGCNConv(WIDTH, 8, 3), typed),
    (lambda: gnn.SAGEConv(WIDTH, 8, normalize=True, project=True), plain),
    (lambda: gnn.SAGEConv(WIDTH, 8, aggr=["mean", "max", "sum"]), plain),
    (lambda: gnn.SGConv(WIDTH, 8, K=2), weighted),
    (lambda: gnn.SignedConv(WIDTH, 8, first_aggr=True), lambda data: (*plain(data), data.edge_index[:, ::2])),
    (lambda: gnn.SimpleConv("mean", combine_root="cat"), weighted),
    (lambda: gnn.SSGConv(WIDTH, 8, 0.1, K=2), plain),
    (lambda: gnn.SuperGATConv(WIDTH, 8, heads=2), plain),
    (lambda: gnn.TAGConv(WIDTH, 8), weighted),
    (lambda: gnn.TransformerConv(WIDTH, 8, heads=2, beta=True, edge_dim=5), featured),
    (lambda: gnn.WLConvContinuous(), plain),
]
