"""Tells which of a model's operators a framework is running, so that each gets its own time."""

import sys
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any

from torch import Tensor

# The functions inside a framework's own layers that stand for one of our operators.
ROLES = {
    "Linear": "transform",
    "matmul": "transform",
    "ReLU": "relu",
    "propagate": "aggregate",
    "update_all": "aggregate",
    "edge_updater": "softmax",
    "apply_edges": "softmax",
    "edge_softmax": "softmax",
}


class OperatorTracer:
    """Follows a forward pass through the script's lines and the framework's calls, and marks where operators begin."""

    def __init__(self, job: dict[str, Any], mark: Callable[[int], None]) -> None:
        self.job = job
        self.mark = mark
        self.layer: dict[str, Any] = job["body"]
        self.calls: Counter[str] = Counter()
        self.inside: list[tuple[object, int]] = []
        self.current = -1

    def enter_layer(self, layer: dict[str, Any]) -> None:
        self.layer = layer
        self.calls.clear()

    def begin(self, operator: int) -> None:
        if operator not in (self.current, -1):
            self.current = operator
            self.mark(operator)

    def on_line(self, frame: FrameType, event: str, _: object) -> Any:
        if not frame.f_code.co_filename.endswith("script.py"):
            return None
        if event == "line":
            self.begin(self.layer["lines"].get(str(frame.f_lineno), -1))
        return self.on_line

    def on_call(self, frame: FrameType, event: str, function: Any) -> None:
        token = frame if event in ("call", "return") else function
        if event in ("return", "c_return"):
            if self.inside and self.inside[-1][0] == token:
                self.begin(self.inside.pop()[1])
            return
        name = frame.f_code.co_name if event == "call" else getattr(function, "__name__", "")
        role = ROLES.get(type(frame.f_locals.get("self")).__name__ if name == "forward" else name, "")
        if name == "message" and frame.f_code.co_filename.endswith("script.py"):
            self.inside.append((token, self.current))
        elif (operators := self.layer["roles"].get(role)) and not self.inside:
            self.inside.append((token, self.current))
            self.begin(operators[min(self.calls[role], len(operators) - 1)])
            self.calls[role] += 1

    def run(self, model: Any, forward: Callable[[], Tensor]) -> Tensor:
        hooks = []
        for module, layer in zip(getattr(model, "convs", []), self.job["layers"], strict=True):
            hooks.append(module.register_forward_pre_hook(lambda *_, layer=layer: self.enter_layer(layer)))
            hooks.append(module.register_forward_hook(lambda *_: self.enter_layer(self.job["body"])))
        sys.settrace(self.on_line)
        sys.setprofile(self.on_call)
        try:
            return forward()
        finally:
            sys.setprofile(None)
            sys.settrace(None)
            for hook in hooks:
                hook.remove()
