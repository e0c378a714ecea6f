"""Tells from a file's outline which of its names might be layers."""

import ast
from collections.abc import Iterator

from layerlab.harness.scope import Definition
from layerlab.harness.source.outline import Outline, Statement, last_name
from layerlab.v1.report_pb2 import Finding

_WRAPPERS = {"vectorize", "frompyfunc", "partial", "jit", "njit", "grad", "elementwise_grad", "staticmethod"}


def definitions(path: str, outline: Outline) -> Iterator[Definition]:
    for name, statements in outline.bindings.items():
        last = next((s for s in reversed(statements) if s.kind in ("class", "function")), None)
        if last and last.kind == "class":
            yield Definition(name, "class", path, _members(name, outline))
        elif last:
            yield Definition(name, "function", path)
        elif any(_may_be_layer(statement, outline) for statement in statements):
            yield Definition(name, "value", path)


def problems(outline: Outline) -> Iterator[tuple[Finding, frozenset[str]]]:
    """A broken block of a notebook matters only if it is the last to define something."""
    for broken, position in outline.broken:
        names = frozenset(
            name
            for name in broken.defines
            if not any(s.position > position and s.kind in ("class", "function") for s in outline.bindings[name])
        )
        if names or not outline.document.notebook:
            yield broken.finding, names


def unwritten(name: str, outline: Outline) -> int:
    """How many of a template's gaps the name's last definition still has."""
    gaps = 0
    for node in ast.walk(outline.bindings[name][-1].node):
        match node:
            case ast.FunctionDef(body=[*_, ast.Pass() | ast.Raise() | ast.Expr(ast.Constant())]):
                gaps += 1
            case ast.Assign([ast.Name()], ast.Constant(None)) | ast.Return(ast.Constant(None)):
                gaps += 1
    return gaps


def _members(name: str, outline: Outline) -> frozenset[str]:
    members: set[str] = set()
    start = 0
    for statement in outline.bindings[name]:
        if isinstance(node := statement.node, ast.ClassDef):
            if not any(last_name(base) == name for base in node.bases):
                members, start = set(), statement.position
            for inner in node.body:
                match inner:
                    case ast.FunctionDef(member) | ast.Assign(
                        [ast.Name(member)], ast.Name() | ast.Lambda() | ast.Call()
                    ):
                        members.add(member)
    attached = {change.member for change in outline.changes.get(name, ()) if change.position > start}
    return frozenset(members | attached - {""})


def _may_be_layer(statement: Statement, outline: Outline) -> bool:
    node = statement.node
    return isinstance(node, ast.Assign | ast.AnnAssign) and _is_callable(node.value, outline, makers=True)


def _is_callable(value: ast.expr | None, outline: Outline, makers: bool) -> bool:
    match value:
        case ast.Lambda():
            return True
        case ast.Name(name):
            return any(s.kind != "assignment" or _is_lambda(s) for s in outline.bindings.get(name, outline.stars))
        case ast.Attribute(ast.Name() | ast.Attribute() | ast.Call() as owner, attribute):
            return attribute not in ("pi", "e", "inf", "T", "shape") and _is_callable(owner, outline, makers)
        case ast.Tuple(items) | ast.List(items) | ast.Dict(values=items):
            return any(_is_callable(item, outline, makers) for item in items)
        case ast.Call(function):
            name = last_name(function)
            if name in _WRAPPERS or name[:1].isupper():
                return True
            own = outline.bindings.get(name, ()) if makers and isinstance(function, ast.Name) else ()
            return any(_makes_callables(statement.node, outline) for statement in own)
    return False


def _is_lambda(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Assign) and isinstance(statement.node.value, ast.Lambda)


def _makes_callables(node: ast.stmt, outline: Outline) -> bool:
    match node:
        case ast.ClassDef():
            return True
        case ast.FunctionDef(body=[*earlier, ast.Return(result)]):
            nested = any(isinstance(inner, ast.FunctionDef | ast.ClassDef) for inner in earlier)
            return nested or _is_callable(result, outline, makers=False)
    return False
