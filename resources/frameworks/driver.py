"""Runs a generated script's model for gnnscope, which asks in JSON lines on standard input.

It starts in a folder with script.py, graph.npz, weights.bin, order.bin and job.json. Arrays go back through result.bin.
"""

import bisect
import importlib
import json
import os
import re
import resource
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from links import Decoder, Pairs
from operator_tracer import OperatorTracer
from torch import Tensor

Reply = dict[str, Any]


def status_bytes(name: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition(name + ":")[2].split()[0])


def compiled(model: Any) -> Any:
    """PyTorch 2.7 writes invalid C++ where threads share a long sum inside a vectorized loop, as in a bias's gradient.

    Later versions share out the outer loop there (pull request 151887), and so does this.
    """
    if torch.__version__.startswith("2.7."):
        cpp = importlib.import_module("torch._inductor.codegen.cpp")
        choose = cpp.LoopNest.max_parallel_depth

        def choose_valid(nest: Any) -> Any:
            choice = choose(nest)
            outer = choice.start_depth
            if outer > 0 and nest.loops[outer].is_reduction and any(loop.simd_vec for loop in nest.loops[:outer]):
                return cpp.ParallelDepth(parallel_depth=outer, start_depth=0)
            return choice

        cpp.LoopNest.max_parallel_depth = choose_valid
    return torch.compile(model)


class Driver:
    def __init__(self, script: Any, job: Reply) -> None:
        self.script = script
        self.job = job
        torch.set_num_threads(job["threads"])
        torch.manual_seed(job["seed"])
        if job["gpu"] and not torch.cuda.is_available():
            raise RuntimeError("this Python's PyTorch finds no CUDA device")
        self.device = "cuda" if job["gpu"] else "cpu"
        # The optimizer's first use imports much of PyTorch, which is no memory of the model's.
        torch.optim.Adam([torch.zeros(1)]).step()
        self.idle_bytes = status_bytes("VmRSS")
        self.data = script.load_graph("graph.npz", self.device)
        self.model = self.make_model().to(self.device)
        self.decoder = Decoder(job["links"]["shapes"]).to(self.device)
        self.link_pairs: Pairs | None = None
        self.loaders: Any = None

        start = time.perf_counter()
        self.position_of = self.reorder()
        self.graph = self.prepare_graph()
        self.collection = script.Collection(self.data) if job["batchesGraphs"] else None
        self.prepare_ms = 1e3 * (time.perf_counter() - start)
        self.runnable = compiled(self.model) if job["compile"] else self.model
        if "y" in self.data:
            self.targets = script.known_targets(self.data["y"], self.data["train_mask"])
        self.flags = "y" in self.data and script.are_flags(self.data["y"])
        self.rewind()

    def make_model(self) -> Any:
        if not self.job["typedModel"]:
            return self.script.Model(self.script.Sizes(*self.job["sizes"]))
        names = {}
        if types := self.job["types"]:
            names["node_types"] = tuple(each["key"] for each in types["nodes"])
            names["relations"] = tuple((each["key"], each["source"], each["target"]) for each in types["relations"])
        self.sizes = self.script.TypedSizes(*self.job["sizes"], **names)
        model = self.script.Model(self.sizes)
        for key, shape in zip(self.job["keys"], self.job["shapes"], strict=True):
            weight, _ = self.script.find_weight(model, key)
            if weight.dim() == len(shape) == 2 and shape[0] == len(weight) and shape[1] < weight.size(1):
                self.script.narrow_to(model, weight, shape[1])
        return model

    def reorder(self) -> Tensor | None:
        """Renumbers the nodes as order.bin says, and sorts the edges by their targets. Returns each node's new row."""
        order = torch.from_numpy(np.fromfile("order.bin", np.int32)).long().to(self.device)
        if len(order) == 0:
            return None
        position_of = order.argsort()
        index = position_of[self.data["edge_index"]]
        edge_order = (index[1] * len(order) + index[0]).argsort(stable=True)
        self.data["edge_index"] = index[:, edge_order]
        for name, value in self.data.items():
            of_graphs = (name == "y" or name.endswith("_mask")) and not self.job["returnsNodes"]
            if name.startswith("edge_") and name != "edge_index":
                self.data[name] = value[edge_order]
            elif name not in ("edge_index", "num_graphs") and value.shape[:1] == order.shape and not of_graphs:
                self.data[name] = value[order]
        return position_of

    def in_file_order(self, output: Tensor) -> Tensor:
        return output[self.position_of] if self.position_of is not None and self.job["returnsNodes"] else output

    def prepare_graph(self) -> Any:
        graph = self.graph_of(self.data)
        if self.job["typedModel"]:
            # Its forms are worked out in the first pass, which is not timed.
            return graph
        for edges, form in re.findall(r"graph\.(plain|looped)\.?(\w*)", Path("script.py").read_text()):
            # DGL's normalized layers take the edges whole.
            for name in [form] if form else ["graph", "root"]:
                getattr(getattr(graph, edges), name)
        return graph

    def graph_of(self, data: dict[str, Tensor]) -> Any:
        if self.job["typedModel"]:
            return self.script.TypedGraph(data, self.sizes, self.job["csr"])
        return self.script.Graph(data, csr=True) if self.job["csr"] else self.script.Graph(data)

    def now(self) -> float:
        if self.job["gpu"]:
            torch.cuda.synchronize()
        return time.perf_counter()

    def load_first_weights(self) -> None:
        shapes = self.job["shapes"]
        counts = [int(np.prod(each)) for each in shapes]
        parts = torch.from_numpy(np.fromfile("weights.bin", np.float32, sum(counts))).split(counts)
        named = zip(self.job["keys"], parts, shapes, strict=True)
        self.script.load_weights(self.model, {key: part.view(shape) for key, part, shape in named})

    def rewind(self) -> Reply:
        self.load_first_weights()
        self.decoder.load_first_weights()
        if self.job["train"]:
            settings = {"lr": self.job["learningRate"], "weight_decay": self.job["weightDecay"]}
            fused = self.job["gpu"] or torch.__version__ >= "2.4"
            self.optimizer = torch.optim.Adam(
                [*self.model.parameters(), *self.decoder.parameters()], fused=fused, **settings
            )
        self.model.train(self.job["train"])
        return {"prepareMs": self.prepare_ms}

    def pairs(self) -> Reply:
        numbers = torch.from_numpy(np.fromfile("pairs.bin", np.int32)).view(4, -1).to(self.device)
        ends = numbers[:2].long()
        ends = ends if self.position_of is None else self.position_of[ends]
        self.link_pairs = ends, numbers[2].float(), numbers[3].long()
        return {}

    def call_model(self, data: dict[str, Tensor], graph: Any) -> Tensor:
        output: Tensor = self.runnable(data["x"], graph)
        return output

    def forward_on(self, data: dict[str, Tensor], graph: Any) -> Tensor:
        if not self.job["autocast"]:
            return self.call_model(data, graph)
        with torch.autocast(self.device, torch.bfloat16):
            return self.call_model(data, graph).float()

    def forward(self) -> Tensor:
        return self.forward_on(self.data, self.graph)

    def can_trace(self) -> bool:
        return not self.job["compile"] and self.job["batchSize"] == 0 and not self.job["typedModel"]

    def traced_forward(self, mark: Callable[[int], None]) -> Tensor:
        return OperatorTracer(self.job, mark).run(self.model, self.forward)

    def loss(self, output: Tensor) -> Tensor:
        if self.link_pairs:
            return self.decoder.loss(output, self.link_pairs)
        loss: Tensor = self.script.loss_of(output, *self.targets, self.flags)
        return loss

    def loss_of_seeds(self, output: Tensor, seeds: Tensor) -> Tensor:
        targets = self.script.known_targets(self.data["y"][seeds], self.data["train_mask"][seeds])
        loss: Tensor = self.script.loss_of(output, *targets, self.flags)
        return loss

    def batch_losses(self, end: Callable[[str], None]) -> Iterator[Tensor]:
        size, fanouts = self.job["batchSize"], self.job["fanouts"]
        batches = (
            self.collection.epoch(size) if self.collection else self.script.neighbourhoods(self.data, size, fanouts)
        )
        for seeds, *batch in batches:
            end("sample")
            part = batch[0] if self.collection else self.script.subgraph_of(self.data, *batch)
            end("gather")
            yield self.loss_of_seeds(self.forward_on(part, self.graph_of(part))[: len(seeds)], seeds)

    def typed_or_link_losses(self, end: Callable[[str], None]) -> Iterator[Tensor]:
        for batch in self.loaders.epoch():
            end("sample")
            part = self.script.subgraph_of(self.data, batch.nodes, batch.edges, batch.index)
            end("gather")
            output = self.forward_on(part, self.graph_of(part))
            if batch.pairs:
                ends, linked, relations = (each.to(self.device) for each in batch.pairs)
                yield self.decoder.loss(output, (ends, linked, relations))
            else:
                yield self.loss_of_seeds(output[batch.seeds], batch.nodes[batch.seeds])

    def epoch(self) -> Reply:
        if not self.loaders and not self.collection and (self.job["types"] or self.link_pairs):
            # DGL's Python has no PyG to import.
            self.loaders = importlib.import_module("pyg_batches").Loaders(self.data, self.job, self.link_pairs)
        stages = dict.fromkeys(("sample", "gather", "compute"), 0.0)
        losses, last = [], self.now()

        def end(stage: str) -> None:
            nonlocal last
            before, last = last, self.now()
            stages[stage] += 1e3 * (last - before)

        for loss in self.typed_or_link_losses(end) if self.loaders else self.batch_losses(end):
            loss.backward()
            self.optimizer.step()
            self.optimizer.zero_grad()
            losses.append(loss.item())
            end("compute")
        mean = float(np.mean(losses))
        return {"milliseconds": sum(stages.values()), "loss": mean if np.isfinite(mean) else None, **stages}

    def run(self) -> Reply:
        if self.job["batchSize"] > 0:
            return self.epoch()
        start, value = self.now(), 0.0
        with torch.set_grad_enabled(self.job["train"]):
            output = self.forward()
        if self.job["train"]:
            loss = self.loss(output)
            del output
            loss.backward()
            self.optimizer.step()
            self.optimizer.zero_grad()
            value = loss.item()
        else:
            del output
        return {"milliseconds": 1e3 * (self.now() - start), "loss": value if np.isfinite(value) else None}

    def in_saved_layout(self, take: Callable[[Tensor], Tensor]) -> list[Tensor]:
        found = [self.script.find_weight(self.model, key) for key in self.job["keys"]]
        of_model = [take(tensor).T if transposed else take(tensor) for tensor, transposed in found]
        return of_model + [take(each) for each in self.decoder.weights]

    def send(self, tensors: list[Tensor]) -> Reply:
        torch.cat([torch.zeros(0), *(tensor.detach().flatten().cpu() for tensor in tensors)]).numpy().tofile(
            "result.bin"
        )
        return {}

    def evidence(self) -> Reply:
        """The output, the loss and the gradients, with dropout off and batch norm as in the task."""
        self.model.eval()
        for module in self.model.modules():
            if isinstance(module, torch.nn.BatchNorm1d):
                module.train(self.job["train"])
        with torch.set_grad_enabled(self.job["train"]):
            tensors = [self.forward()]
        if self.job["train"]:
            tensors.append(self.loss(tensors[0]))
            tensors[1].backward()
            tensors += self.in_saved_layout(lambda each: torch.zeros_like(each) if each.grad is None else each.grad)
        self.send([self.in_file_order(tensors[0]), *tensors[1:]])
        self.model.zero_grad()
        self.decoder.zero_grad()
        return self.rewind()

    def predict(self) -> Reply:
        self.model.eval()
        with torch.no_grad():
            self.send([self.in_file_order(self.forward())])
        self.model.train(self.job["train"])
        return {}

    def weights(self) -> Reply:
        return self.send(self.in_saved_layout(lambda each: each))

    def decoder_weights(self) -> Reply:
        return self.send(list(self.decoder.weights))

    def trim(self) -> Reply:
        Path("/proc/self/clear_refs").write_text("5")
        if self.job["gpu"]:
            torch.cuda.reset_peak_memory_stats()
        return {}

    def peak(self) -> Reply:
        return {
            "bytes": torch.cuda.max_memory_allocated() if self.job["gpu"] else status_bytes("VmHWM") - self.idle_bytes
        }

    def marked_pass(self, mark: Callable[[int], None]) -> None:
        """Calls `mark` with each operator as it begins, and with -1 at the end."""
        # Autograd numbers its nodes as they are made, which tells the operator that each belongs to.
        numbers: list[int] = []
        operators: list[int] = []

        def mark_forward(operator: int) -> None:
            numbers.append(torch._C._autograd._get_sequence_nr())
            operators.append(self.job["backward"].get(str(operator), operator))
            mark(operator)

        with torch.set_grad_enabled(self.job["train"]):
            output = self.traced_forward(mark_forward)
        if self.job["train"]:
            mark_forward(self.job["loss"])
            loss = self.loss(output)
            del output
            waiting: list[Any] = [loss.grad_fn]
            seen = set()
            while waiting:
                node = waiting.pop()
                if node is not None and node not in seen and node.next_functions:
                    seen.add(node)
                    operator = operators[bisect.bisect_right(numbers, node._sequence_nr()) - 1]
                    node.register_prehook(lambda _, operator=operator: mark(operator))
                    waiting += [earlier for earlier, _ in node.next_functions]
            loss.backward()
            mark(self.job["update"])
            self.optimizer.step()
            self.optimizer.zero_grad()
        mark(-1)

    def spans(self) -> Reply:
        marks: list[tuple[int, float]] = []
        if self.can_trace():
            self.marked_pass(lambda operator: marks.append((operator, self.now())))
        return {"marks": [(operator, round(1e9 * (when - marks[0][1]))) for operator, when in marks]}

    def resources(self) -> Reply:
        """Reads memory and processor time at each operator, and every two milliseconds between."""
        points: list[tuple[float, int, float, int, int]] = []
        current, done = -1, threading.Event()
        start, processor = self.now(), time.process_time()

        def read() -> None:
            live = torch.cuda.memory_allocated() if self.job["gpu"] else status_bytes("VmRSS") - self.idle_bytes
            faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
            points.append((1e3 * (self.now() - start), live, 1e3 * (time.process_time() - processor), current, faults))

        def mark(operator: int) -> None:
            nonlocal current
            current = operator
            read()

        def keep_reading() -> None:
            while not done.wait(0.002):
                read()

        reader = threading.Thread(target=keep_reading, daemon=True)
        reader.start()
        read()
        self.marked_pass(mark) if self.can_trace() else self.run()
        done.set()
        reader.join()
        read()
        return {"points": sorted(points)}


def serve(make_driver: Callable[[Reply], Driver]) -> None:
    # Whatever a library prints must stay out of the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # As in our own kernels. PyTorch's threads inherit the mode, since none has started yet.
    torch.set_flush_denormal(True)
    driver = make_driver(json.loads(Path("job.json").read_text()))
    for line in sys.stdin:
        print(json.dumps(getattr(driver, line.strip())()), file=replies, flush=True)


if __name__ == "__main__":
    serve(lambda job: Driver(importlib.import_module("script"), job))
