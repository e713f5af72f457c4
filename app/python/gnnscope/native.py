"""The engine's library. bridge/bridge.cpp has the other side of these structures."""

import ctypes
import json
import weakref
from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_int64, c_uint64, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor


class EngineError(RuntimeError):
    pass


class ForwardCall(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("nodes", "edges", "graphs", "threads")),
        ("seed", c_uint64),
        *((name, c_void_p) for name in ("sources", "targets", "weights", "graph_of")),
        *((name, c_void_p) for name in ("edge_types", "nodes_of_types", "features", "edge_features")),
        ("parameters", ctypes.POINTER(c_void_p)),
        ("output", c_void_p),
    )


class BackwardCall(ctypes.Structure):
    _fields_ = (
        ("of_output", c_void_p),
        ("of_parameters", ctypes.POINTER(c_void_p)),
        ("of_features", c_void_p),
        ("of_edge_features", c_void_p),
    )


@cache
def library() -> ctypes.CDLL:
    # It names no OpenMP runtime, and binds to the one that importing PyTorch has loaded. Two would spin against each
    # other.
    loaded = ctypes.CDLL(str(Path(__file__).with_name("libgnnscope-python.so")))
    signatures: dict[str, tuple[Any, list[Any]]] = {
        "gnnscopeMessage": (c_char_p, []),
        "gnnscopeDescribeVariant": (c_bool, [c_char_p]),
        "gnnscopeCompile": (c_void_p, [c_char_p]),
        "gnnscopePreparations": (c_int64, [c_void_p]),
        "gnnscopeFreeModel": (None, [c_void_p]),
        "gnnscopeForward": (c_void_p, [c_void_p, ctypes.POINTER(ForwardCall)]),
        "gnnscopeBackward": (c_bool, [c_void_p, ctypes.POINTER(BackwardCall)]),
        "gnnscopeFreePass": (None, [c_void_p]),
    }
    for name, (result, arguments) in signatures.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


def last_message() -> str:
    message: bytes = library().gnnscopeMessage()
    return message.decode(errors="replace")


def required(result: Any) -> Any:
    if not result:
        raise EngineError(last_message())
    return result


def describe_variant(text: str) -> dict[str, Any]:
    required(library().gnnscopeDescribeVariant(text.encode()))
    description: dict[str, Any] = json.loads(last_message())
    return description


def address_of(tensor: Tensor | None) -> int | None:
    return None if tensor is None else tensor.data_ptr()


def addresses_of(tensors: Sequence[Tensor | None]) -> Any:
    return (c_void_p * len(tensors))(*map(address_of, tensors))


@dataclass
class GraphArrays:
    """All are contiguous, and the ids have 64 bits."""

    nodes: int
    sources: Tensor
    targets: Tensor
    weights: Tensor | None
    graph_of: Tensor | None
    graphs: int
    edge_types: Tensor | None = None
    nodes_of_types: Tensor | None = None  # how many each type has


class Pass:
    """What a forward pass leaves for one backward pass."""

    def __init__(self, handle: int) -> None:
        self.handle = handle
        self.release = weakref.finalize(self, library().gnnscopeFreePass, handle)

    def backward(self, of_output: Tensor, of_inputs: Sequence[Tensor | None]) -> None:
        """Fills the gradients of the features, the edge features and each parameter, where they are not None."""
        of_features, of_edges, *of_parameters = of_inputs
        call = BackwardCall(
            of_output.data_ptr(), addresses_of(of_parameters), address_of(of_features), address_of(of_edges)
        )
        try:
            required(library().gnnscopeBackward(self.handle, call))
        finally:
            self.release()


class Model:
    """A .gnn text, compiled for one variant and one mode."""

    def __init__(self, job: dict[str, Any]) -> None:
        self.handle: int = required(library().gnnscopeCompile(json.dumps(job).encode()))
        description = json.loads(last_message())
        self.parameters: dict[str, int] = dict(description["parameters"])  # how many numbers each key has, in order
        self.attributes: list[str] = description["appended"]  # that follow x in the features
        weakref.finalize(self, library().gnnscopeFreeModel, self.handle)

    def preparations(self) -> int:
        return int(library().gnnscopePreparations(self.handle))

    def forward(self, graph: GraphArrays, inputs: Sequence[Tensor | None], seed: int, output: Tensor) -> Pass:
        """`inputs` are the features, the edge features and each parameter. They must outlive the pass."""
        features, edge_features, *parameters = inputs
        arrays = (
            graph.sources,
            graph.targets,
            graph.weights,
            graph.graph_of,
            graph.edge_types,
            graph.nodes_of_types,
            features,
            edge_features,
        )
        sizes = (graph.nodes, len(graph.sources), graph.graphs, torch.get_num_threads())
        call = ForwardCall(*sizes, seed, *map(address_of, arrays), addresses_of(parameters), output.data_ptr())
        return Pass(required(library().gnnscopeForward(self.handle, call)))
