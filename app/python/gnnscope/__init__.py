"""Runs an unchanged PyG model on gnnscope's kernels, and compares it with PyG.

fast = gnnscope.accelerate(model)
print(gnnscope.explain(fast))
gnnscope.compare(model, data, variants=["pyg", "cpu"], task="train")
"""

from importlib.util import find_spec

for _module, _package in (("torch", "torch"), ("torch_geometric", "torch-geometric")):
    if find_spec(_module) is None:
        raise ModuleNotFoundError(
            f"gnnscope needs {_module}, which this Python lacks. Install it with: pip install {_package}", name=_module
        )

from gnnscope.accelerated import accelerate, explain  # noqa: E402
from gnnscope.comparing import Comparison, compare  # noqa: E402

__all__ = ["Comparison", "accelerate", "compare", "explain"]
