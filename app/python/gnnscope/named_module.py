"""The module that `--model FILE.py:NAME` names, made for one graph, and how it is called."""

import inspect
import os
import pickle
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from torch_geometric.data import Data, HeteroData

from gnnscope.loading import LoadingError, construct, load
from gnnscope.module_state import is_cache
from gnnscope.typed.flat_graph import Types, dictionaries_of, flat_output, metadata_of, node_counts, takes_dictionaries

Tensors = dict[str, Tensor]

SEEDED_EDGE_FEATURES = 8
EXAMPLES = "gnnscope/examples.py"
FEATURE_NAMES = ("in_channels", "num_features", "num_node_features", "in_features", "in_feats", "in_dim", "input_dim")
OUTPUT_NAMES = ("out_channels", "num_classes", "out_features", "out_feats", "out_dim", "output_dim")
EDGE_FEATURE_NAMES = ("edge_dim", "num_edge_features")


@dataclass
class Calling:
    """Which of the graph's tensors the module takes, and in what form. It crosses to the driver as JSON."""

    names: list[str]
    as_data: bool = False
    forms: tuple[str, str] = ("float", "float")  # of x and of edge_attr; the others are whole numbers
    types: Types | None = None  # if it takes a dictionary of each

    def tensors_of(self, data: Tensors) -> Tensors:
        edges = data["edge_index"].size(1)
        defaults = {
            "batch": lambda: torch.zeros(len(data["x"]), dtype=torch.long),
            "edge_weight": lambda: torch.ones(edges),
            "edge_attr": lambda: torch.rand(edges, SEEDED_EDGE_FEATURES, generator=torch.Generator().manual_seed(0)),
        }
        tensors = {name: data[name] if name in data else defaults[name]().to(data["x"].device) for name in self.names}
        for name, form in zip(("x", "edge_attr"), self.forms, strict=True):
            if name in tensors and form != "float":
                tensors[name] = tensors[name].long().squeeze(1) if form == "long vector" else tensors[name].long()
        return tensors

    def arguments(self, tensors: Tensors, nodes: int, graphs: int) -> tuple[tuple[Any, ...], Tensors]:
        if self.types:
            x_dict, edge_index_dict = dictionaries_of(self.types, tensors)
            if not self.as_data:
                return (x_dict, edge_index_dict), {}
            data = HeteroData()
            return (data.set_value_dict("x", x_dict).set_value_dict("edge_index", edge_index_dict),), {}
        if not self.as_data:
            return (), tensors
        return (Data(**tensors, num_nodes=nodes, num_graphs=graphs),), {}

    def rows_of(self, output: Any, data: Tensors) -> Any:
        """The module's result as one tensor, if it is one for each type."""
        return flat_output(self.types, node_counts(self.types, data), output) if self.types else output


def sizes_of(data: Tensors, outputs: int, maker: Any, types: Types | None) -> dict[str, Any]:
    nodes, features = data["x"].shape
    degrees = data["edge_index"][1].bincount(minlength=nodes).bincount()
    sizes: dict[str, Any] = (
        dict.fromkeys(FEATURE_NAMES, features) | dict.fromkeys(OUTPUT_NAMES, outputs) | {"num_nodes": nodes}
    )
    if "edge_attr" in data:
        sizes |= dict.fromkeys(EDGE_FEATURE_NAMES, data["edge_attr"].size(1))
    for name, parameter in inspect.signature(maker).parameters.items():
        if name in EDGE_FEATURE_NAMES and parameter.default is parameter.empty:
            sizes.setdefault(name, SEEDED_EDGE_FEATURES)
    if "edge_type" in data:
        sizes["num_relations"] = int(data["edge_type"].max()) + 1
    if types:
        sizes |= {"metadata": metadata_of(types), "num_relations": len(types["relations"])}
    return sizes | {"deg": degrees, "dataset": SimpleNamespace(**sizes)}


def possible_callings(module: Module, data: Tensors, types: Types | None) -> list[Calling]:
    """Only running the module tells whether it wants whole numbers, as for an embedding."""
    parameters = inspect.signature(module.forward).parameters
    required = [
        name
        for name, each in parameters.items()
        if each.default is each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]
    if types and takes_dictionaries(module):
        return [Calling(["x", "edge_index", "node_type", "edge_type"], as_data=len(required) == 1, types=types)]
    offered = [name for name in data if name not in ("y", "num_graphs") and not name.endswith("_mask")]
    known = {*offered, "batch", "edge_weight", "edge_attr"}
    as_data = len(required) == 1 and (required[0] not in known or required == ["batch"])
    if missing := [name for name in required if name not in known and not as_data]:
        raise LoadingError(
            f"the forward of {type(module).__name__} takes {missing[0]}, which the graph lacks. "
            f"It can have {', '.join(sorted(known))}, or the whole Data as its only parameter"
        )
    names = offered if as_data else [name for name in parameters if name in offered or name in required]
    lists = [names, [*names, "edge_attr"]] if as_data and "edge_attr" not in names else [names]

    def forms_of(name: str) -> list[str]:
        if name not in data or not torch.equal(data[name], data[name].round()):
            return ["float"]
        return ["float", "long", *["long vector"] * (data[name].size(1) == 1)]

    return [Calling(each, as_data, forms) for each in lists for forms in product(forms_of("x"), forms_of("edge_attr"))]


def load_state(module: Module, file: str) -> None:
    try:
        saved = torch.load(file, "cpu", weights_only=True)
        # A checkpoint holds the state_dict beside the optimizer's.
        inner = [
            each for each in saved.values() if isinstance(each, dict) and each.keys() == module.state_dict().keys()
        ]
        module.load_state_dict(inner[0] if inner else saved)
    except (OSError, RuntimeError, AttributeError, pickle.UnpicklingError) as error:
        cause = " ".join(str(error).split())[:600]
        raise LoadingError(f"{file}: expected the module's own state_dict, from torch.save. {cause}") from error


class NamedModule:
    """The same job gives the same weights in every process."""

    def __init__(self, job: dict[str, Any], data: Tensors) -> None:
        self.job = job
        self.file = Path(__file__).with_name("examples.py") if job["file"] == EXAMPLES else Path(job["file"])
        # The file's own relative paths are meant from where the user is.
        folder = Path.cwd()
        os.chdir(job["folder"])
        try:
            maker = load(self.file, job["name"])
            torch.manual_seed(job["seed"])
            self.module, self.settings = construct(
                maker, job["settings"], sizes_of(data, job["outputs"], maker, job["types"])
            )
        finally:
            os.chdir(folder)

    def call(self, calling: Calling, data: Tensors) -> Any:
        """In evaluation, and without a trace but for the lazy parameters that it makes."""
        positional, keywords = calling.arguments(calling.tensors_of(data), len(data["x"]), int(data["num_graphs"]))
        torch.manual_seed(self.job["seed"])
        with torch.no_grad():
            output = self.module.eval()(*positional, **keywords)
        for layer in self.module.modules():
            vars(layer).update({name: None for name in vars(layer) if is_cache(name)})
        return calling.rows_of(output, data)

    def find_calling(self, data: Tensors) -> tuple[Calling, Any]:
        """With the module's output. Raises the first error if it takes the graph in no form."""
        errors = []
        for calling in possible_callings(self.module, data, self.job["types"]):
            try:
                return calling, self.call(calling, data)
            except Exception as error:
                errors.append(error)
        raise errors[0]

    def load_weights(self) -> None:
        if self.job["weightsFile"]:
            load_state(self.module, self.job["weightsFile"])
