"""compare(): a comparison by the installed program, from a script or a notebook."""

import hashlib
import html
import importlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import Module
from torch_geometric.data import Data

from gnnscope.accelerated import original_of

# It also holds the classes that were defined in a notebook, which no other process could import.
MODEL_FILE = """import pickle
import sys
from pathlib import Path

sys.path[:0] = {paths!r}


def {name}():
    return pickle.loads(Path(__file__).with_suffix(".pickle").read_bytes())
"""


def find_program() -> str:
    beside = Path(__file__).parents[4] / "bin/gnnscope" if len(Path(__file__).parents) > 4 else None
    named = os.environ.get("GNNSCOPE_PROGRAM") or shutil.which("gnnscope")
    if not named and not (beside and beside.is_file()):
        raise FileNotFoundError(
            "compare() needs the program gnnscope, which is not on PATH. Install it with scripts/install from "
            "gnnscope's source, or set GNNSCOPE_PROGRAM to it. accelerate() works without it."
        )
    return named or str(beside)


def run_program(*arguments: str) -> str:
    finished = subprocess.run([find_program(), *arguments], capture_output=True, text=True, check=False)
    # A run that failed is a result too.
    if finished.returncode != 0 and not finished.stdout.strip():
        raise RuntimeError(finished.stderr.strip().removeprefix("gnnscope: "))
    return finished.stdout


@dataclass
class Comparison:
    """As the workspace stores it. A notebook shows its report."""

    id: int
    runs: list[dict[str, Any]]  # as `gnnscope run --json` prints them
    findings: list[dict[str, Any]]
    workspace: Path

    def report(self, file: str | os.PathLike[str], sections: Sequence[str] = ()) -> None:
        """Writes a .html, .pdf, .md, .csv or .tex file, with those tabs of the window or with all."""
        chosen = ["--sections", ",".join(sections)] if sections else []
        run_program("report", str(self.id), f"--workspace={self.workspace}", f"--output={os.fspath(file)}", *chosen)

    def __str__(self) -> str:
        def line_of(run: dict[str, Any]) -> str:
            if run["median_ms"] is None or not (run["check"] or {}).get("passed"):
                return f"{run['variant']}: failed. {run.get('failure') or 'It did not pass its check.'}"
            speedup = run["speedup"] if run is not self.runs[0] else None
            verdict = f", {speedup['median']:.2f} times as fast ({speedup['verdict']})" if speedup else ""
            return f"{run['variant']}: {run['median_ms']:.4g} ms measured{verdict}"

        return "\n".join(map(line_of, self.runs))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder) / "report.html"
            try:
                self.report(page, ["Compare", "Findings"])
            except RuntimeError as error:
                return f"<pre>{html.escape(f'{self}{os.linesep}The charts cannot be drawn: {error}')}</pre>"
            # A frame keeps the report's style sheet away from the notebook's.
            content = html.escape(page.read_text(encoding="utf-8"))
        return f'<iframe srcdoc="{content}" style="width: 100%; height: 720px; border: 0"></iframe>'


def usual_workspace() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "gnnscope/default.gnnscope"


def saved_inputs(model: Module, data: Data, workspace: Path) -> tuple[Path, str]:
    """They stay beside the workspace, so that the window can run the comparison again."""
    arrays: dict[str, Any] = {
        name: each.detach().cpu().numpy() for name, each in data if isinstance(each, Tensor) and name != "ptr"
    }
    graph = io.BytesIO()
    np.savez(graph, **arrays)
    pickled = importlib.import_module("cloudpickle").dumps(model)
    digest = hashlib.sha256(pickled + b"".join(each.tobytes() for each in arrays.values())).hexdigest()[:16]
    folder = workspace.with_name(workspace.name + "-inputs") / digest
    folder.mkdir(parents=True, exist_ok=True)
    name = type(model).__name__ if type(model).__name__.isidentifier() else "model"
    paths = [str(Path(each).absolute()) for each in sys.path]
    (folder / "data.npz").write_bytes(graph.getbuffer())
    (folder / "model.pickle").write_bytes(pickled)
    (folder / "model.py").write_text(MODEL_FILE.format(paths=paths, name=name), encoding="utf-8")
    return folder / "data.npz", f"{folder / 'model.py'}:{name}"


def compare(
    model: Module,
    data: Data,
    variants: Sequence[str] = ("pyg", "cpu"),
    task: str = "infer",
    workspace: str | os.PathLike[str] | None = None,
    **flags: object,
) -> Comparison:
    """Checks and times the variants of this model, with its present weights, and stores the comparison.

    The first variant is the baseline. Any other flag of `gnnscope run` is a keyword, such as batch_size=32.
    """
    if not isinstance(model, Module) or not isinstance(data, Data):
        raise TypeError("compare() takes a torch.nn.Module and a PyG Data, or a Batch of graphs")
    find_program()
    path = Path(workspace).absolute() if workspace else usual_workspace()
    graph, module = saved_inputs(original_of(model), data, path)
    words = [f"--variant={each}" for each in ([variants] if isinstance(variants, str) else variants)]
    for name, value in ({"threads": torch.get_num_threads()} | flags).items():
        flag = "--" + name.replace("_", "-")
        listed = ",".join(map(str, value)) if isinstance(value, list | tuple) else value
        words += [flag] * value if isinstance(value, bool) else [f"{flag}={listed}"]
    words += [f"--model={module}", f"--task={task}", f"--workspace={path}", f"--python=pyg={sys.executable}"]
    result = json.loads(run_program("run", str(graph), "--json", *words))
    return Comparison(result["comparison"], result["runs"], result["findings"], path)
