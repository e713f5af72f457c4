"""The package as users get it: the wheel, and the example notebook."""

import os
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path
from unittest import mock

import nbclient
import nbformat

ROOT = Path(__file__).parents[2]

SCRIPT = """
import torch, gnnscope
from pathlib import Path
from torch_geometric.nn import GCNConv

layer, arguments = GCNConv(64, 64), (torch.rand(3000, 64), torch.randint(3000, (2, 30000)))
fast = gnnscope.accelerate(layer, "cpu,reorder=metis")
torch.testing.assert_close(fast(*arguments), layer(*arguments))
print(gnnscope.explain(fast))
print(*{line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}, sep="\\n")
"""


class PackageTest(unittest.TestCase):
    def test_the_wheel_runs_in_a_virtual_environment_without_a_compiler(self):
        wheel = subprocess.check_output([ROOT / "packaging/wheel"], text=True).strip()
        self.assertRegex(wheel, r"build/wheels/gnnscope-[\d.]+-py3-none-manylinux_2_\d+_\w+.whl$")
        with zipfile.ZipFile(wheel) as archive:
            self.assertIn("gnnscope/py.typed", archive.namelist())
            library = archive.read("gnnscope/libgnnscope-python.so")
        for foreign in (b"libtorch_cpu", b"libc10", b"libQt", b"libomp", b"libgomp"):
            self.assertNotIn(foreign, library)
        with tempfile.TemporaryDirectory() as folder:
            python = f"{folder}/bin/python"

            def run(*words):
                variables = {"PATH": f"{folder}/bin", "HOME": folder}
                return subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True, check=False)

            run(sys.executable, "-m", "venv", "--without-pip", folder)
            run(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps", wheel)
            self.assertIn("pip install torch", run(python, "-c", "import gnnscope").stderr)
            run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", folder)
            finished = run(python, "-c", SCRIPT)
        self.assertIn("GCNConv runs on gnnscope's kernels", finished.stdout, finished.stderr)
        loaded = finished.stdout.splitlines()
        self.assertEqual([each.startswith(folder) for each in loaded if "libgnnscope" in each], [True] * 3)
        self.assertEqual(sum(Path(each).name.startswith(("libomp", "libgomp", "libiomp")) for each in loaded), 1)

    def test_the_example_notebook(self):
        notebook = nbformat.read(ROOT / "docs/example.ipynb", as_version=4)
        with tempfile.TemporaryDirectory() as folder:
            path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
            with mock.patch.dict(os.environ, XDG_DATA_HOME=folder, IPYTHONDIR=folder, PATH=path):
                nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
            self.assertTrue((Path(folder) / "gnnscope/default.gnnscope").exists())
        compared, trained = (cell.outputs[-1] for cell in notebook.cells[3::2])
        self.assertRegex(compared.data["text/plain"], r"pyg: .* ms measured\ncpu: .* times as fast")
        self.assertIn("&lt;svg", compared.data["text/html"])
        self.assertIn("Net runs on gnnscope's kernels in training mode: 30 calls", trained.text)
