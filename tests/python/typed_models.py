"""Models of typed graphs, as PyG's users write them, and a graph for them."""

import torch
from torch.nn import functional
from torch_geometric.data import HeteroData
from torch_geometric.nn import GATConv, GCNConv, GraphConv, HeteroConv, HGTConv, Linear, RGCNConv, SAGEConv, to_hetero


def typed_graph(seed, nodes=30, silent_type=False):
    """With types of different widths, an empty relation and isolated nodes."""
    generator = torch.Generator().manual_seed(seed)
    data = HeteroData()
    for place, (name, width) in enumerate((("paper", 7), ("author", 4), ("venue", 16))):
        data[name].x = torch.randn(nodes + place, width, generator=generator)
    counts = {
        ("paper", "cites", "paper"): 90,
        ("author", "writes", "paper"): 60,
        ("paper", "names", "author"): 40,
        ("venue", "hosts", "paper"): 20,
        ("venue", "bans", "author"): 0,
    } | ({} if silent_type else {("paper", "in", "venue"): 25})
    for relation, count in counts.items():
        data[relation].edge_index = torch.randint(nodes - 2, (2, count), generator=generator)
    data["paper"].y = torch.arange(nodes) % 3
    data["paper"].train_mask = torch.arange(nodes) % 4 > 0
    return data


class Plain(torch.nn.Module):
    def __init__(self, make, outputs=3):
        super().__init__()
        self.conv1, self.conv2, self.skip = make(16), make(outputs), Linear(-1, 16)

    def forward(self, x, edge_index):
        x = (self.conv1(x, edge_index) + self.skip(x)).relu()
        return self.conv2(x, edge_index)


def sage(metadata, aggr="sum"):
    return to_hetero(Plain(lambda width: SAGEConv((-1, -1), width)), metadata, aggr)


def gat(metadata):
    return to_hetero(
        Plain(lambda width: GATConv((-1, -1), width, heads=2, concat=False, add_self_loops=False)), metadata
    )


class Mixed(torch.nn.Module):
    def __init__(self, aggr="sum"):
        super().__init__()
        self.convs = torch.nn.ModuleList(
            HeteroConv(
                {
                    ("paper", "cites", "paper"): GCNConv(-1, 8),
                    ("author", "writes", "paper"): GraphConv((-1, -1), 8),
                    ("paper", "names", "author"): GATConv((-1, -1), 4, heads=2, add_self_loops=False),
                },
                aggr,
            )
            for _ in range(2)
        )
        self.norm = torch.nn.LayerNorm(8)
        self.lin = torch.nn.Linear(8, 3)

    def forward(self, x_dict, edge_index_dict):
        for conv in self.convs:
            x_dict = {name: functional.leaky_relu(x) for name, x in conv(x_dict, edge_index_dict).items()}
        return functional.log_softmax(self.lin(self.norm(x_dict["paper"])), dim=1)


class Transformer(torch.nn.Module):
    def __init__(self, metadata):
        super().__init__()
        self.convs = torch.nn.ModuleList(HGTConv(-1, 16, metadata, heads=4) for _ in range(2))
        self.lin = Linear(16, 3)

    def forward(self, data):
        x_dict = data.x_dict
        for conv in self.convs:
            x_dict = conv(x_dict, data.edge_index_dict)
        return self.lin(x_dict["paper"])


class Relational(torch.nn.Module):
    def __init__(self, in_channels, num_relations, **decomposition):
        super().__init__()
        self.conv1 = RGCNConv(in_channels, 8, num_relations, **decomposition)
        self.conv2 = RGCNConv(8, 8, num_relations, aggr="add")
        self.lin = torch.nn.Linear(8, 3)

    def forward(self, x, edge_index, edge_type):
        x = functional.elu(self.conv1(x, edge_index, edge_type))
        return self.lin(self.conv2(x, edge_index, edge_type))


class Recommender(torch.nn.Module):
    """Embeddings before the typed layers, and a decoder after them."""

    def __init__(self, metadata):
        super().__init__()
        self.authors = torch.nn.Embedding(100, 4)
        self.gnn = sage(metadata)

    def forward(self, data):
        x_dict = data.x_dict | {"author": self.authors(torch.arange(data["author"].num_nodes))}
        x_dict = self.gnn(x_dict, data.edge_index_dict)
        authors, papers = data["writes"].edge_index
        return (x_dict["author"][authors] * x_dict["paper"][papers]).sum(1, keepdim=True)
