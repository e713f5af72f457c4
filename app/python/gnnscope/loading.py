"""Takes a model out of a user's file, without running the training that the file may start."""

import ast
import dis
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from torch.nn import Module
from torch_geometric.nn import MessagePassing

from gnnscope.module_state import globals_read_by


class LoadingError(Exception):
    """In words for the user."""


def root_name(node: ast.AST) -> str:
    """The `parser` of parser.add_argument(...), or of parser.options["a"]."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


class Statement:
    """One at the top level of the file."""

    def __init__(self, node: ast.stmt, file: str, futures: list[ast.ImportFrom]) -> None:
        self.code = compile(ast.Module([*futures, node], []), file, "exec")
        self.reads = set(globals_read_by(self.code))
        self.writes = {each.argval for each in dis.get_instructions(self.code) if each.opname == "STORE_NAME"}
        self.writes.discard("__doc__")
        if isinstance(node, ast.Assign):
            self.writes |= set(map(root_name, node.targets))
        elif (
            isinstance(node, ast.Expr)
            and isinstance(node.value, ast.Call)
            and isinstance(node.value.func, ast.Attribute)
        ):
            self.writes.add(root_name(node.value))
        if isinstance(node, ast.For | ast.While) or (isinstance(node, ast.If) and "__name__" in self.reads):
            self.writes.clear()
        # What such a statement brings in cannot be told from its text.
        self.always = "sys" in self.writes or (isinstance(node, ast.ImportFrom) and node.names[0].name == "*")


def statements_for(name: str, statements: list[Statement]) -> list[Statement]:
    needed = {name}
    chosen: set[Statement] = set()
    while fresh := {each for each in statements if each.always or each.writes & needed} - chosen:
        chosen |= fresh
        needed.update(*(each.reads for each in fresh))
    return [each for each in statements if each in chosen]


def only_model(tree: ast.Module, file: Path) -> str:
    """The class with a forward that no other class uses."""
    classes = [each for each in tree.body if isinstance(each, ast.ClassDef) and each.bases]
    classes = [each for each in classes if any(getattr(item, "name", "") == "forward" for item in each.body)]
    used = {
        node.id for each in classes for node in ast.walk(each) if isinstance(node, ast.Name) and node.id != each.name
    }
    names = [each.name for each in classes if each.name not in used]
    if len(names) > 1:
        layers = {each.name for each in classes if MessagePassing.__name__ in "".join(map(ast.unparse, each.bases))}
        names = [name for name in names if name not in layers] or names
    if len(names) != 1:
        choice = f"one of {', '.join(names)}" if names else "a class or a function that returns a module"
        raise LoadingError(f"{file}: name the model, as in {file.name}:NAME, with {choice}")
    return names[0]


def load(file: Path, name: str) -> Callable[..., Module]:
    """Runs only the statements that `name` needs. The file sees no command line, and its folder comes first."""
    tree = ast.parse(file.read_bytes(), str(file))
    name = name or only_model(tree, file)
    futures = [each for each in tree.body if isinstance(each, ast.ImportFrom) and each.module == "__future__"]
    statements = [Statement(node, str(file), futures) for node in tree.body if node not in futures]
    if not any(name in each.writes for each in statements):
        defined = [each.name for each in tree.body if isinstance(each, ast.ClassDef | ast.FunctionDef)]
        raise LoadingError(f"{file} does not define {name}. It has {', '.join(defined) or 'no class or function'}")
    # PyG reads a layer's source through sys.modules.
    module = sys.modules["gnnscope_user_model"] = ModuleType("gnnscope_user_model")
    module.__file__ = str(file)
    sys.argv = [str(file)]
    sys.path.insert(0, str(file.parent))
    for statement in statements_for(name, statements):
        exec(statement.code, vars(module))
    found: Any = getattr(module, name)
    if isinstance(found, Module):
        return lambda: found
    if not callable(found):
        raise LoadingError(f"{file}: {name} is neither a module's class nor a function")
    maker: Callable[..., Module] = found
    return maker


def construct(
    maker: Callable[..., Module], settings: dict[str, float], of_data: dict[str, Any]
) -> tuple[Module, dict[str, float]]:
    """Arguments come from the settings, then from the data, then from their defaults. Also returns all settings."""
    declared = inspect.signature(maker).parameters
    named = {name: each for name, each in declared.items() if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in declared.values())
    if unknown := [name for name in settings if name not in named and not takes_any]:
        raise LoadingError(f"{maker.__name__} has no parameter {unknown[0]}. It has {', '.join(named) or 'none'}")
    arguments = {name: of_data[name] for name in named if name in of_data}
    for name, value in settings.items():
        usual = named[name].default if name in named else None
        kind = type(usual) if isinstance(usual, bool | float) else int
        arguments[name] = kind(value) if value == int(value) else value
    if missing := [name for name, each in named.items() if name not in arguments and each.default is each.empty]:
        flags = " ".join(f"--set {name}=NUMBER" for name in missing)
        raise LoadingError(
            f"{maker.__name__} needs {', '.join(missing)}. Add {flags}, or name a function that makes it"
        )
    module = maker(**arguments)
    if not isinstance(module, Module):
        raise LoadingError(f"{maker.__name__} returns a {type(module).__name__}, and not a torch.nn.Module")
    usuals = {name: each.default for name, each in named.items() if name not in arguments}
    return module, {name: float(value) for name, value in usuals.items() if isinstance(value, int | float)} | settings
