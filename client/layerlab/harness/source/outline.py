"""Indexes a file's top-level statements by the names that they bind or change. Nothing is run here."""

import ast
import copy
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Literal

from layerlab.harness.source.documents import Cell, Document
from layerlab.harness.source.syntax import Broken, parse
from layerlab.v1.report_pb2 import Finding

StatementKind = Literal["class", "function", "import", "assignment", "change", "test", "broken"]

_GROWS = {"append", "extend", "update", "add", "setdefault", "add_argument", "set_defaults"}
_COMPILERS = {"jit", "njit", "script"}  # they change no result, and would look for globals that are not there yet
# These change no result either, and scikit-learn is slow to import or is not there.
_MIXINS = {"BaseEstimator", "ClassifierMixin", "RegressorMixin", "TransformerMixin"}
_ATTACHES = {"add_to_class", "patch_to"}


@dataclass(eq=False)
class Statement:
    kind: StatementKind
    node: ast.stmt
    cell: Cell
    position: int
    branches: "tuple[Branch, ...]"
    member: str = ""  # the attribute that a change sets
    finding: Finding | None = None  # why a broken one is broken
    code: CodeType | None = None


@dataclass(frozen=True)
class Branch:
    """An arm of an `if` or a `try`. It is taken when all of `tests` hold, or if `otherwise` when one does not."""

    tests: Sequence[Statement]
    otherwise: bool = False


@dataclass
class Outline:
    document: Document
    bindings: dict[str, list[Statement]] = field(default_factory=dict)
    changes: dict[str, list[Statement]] = field(default_factory=dict)
    stars: list[Statement] = field(default_factory=list)
    imports: list[Statement] = field(default_factory=list)
    search_path: list[str] = field(default_factory=list)  # what it adds to sys.path
    passed_over: list[ast.AST] = field(default_factory=list)  # loops and the like, which are never run
    broken: list[tuple[Broken, int]] = field(default_factory=list)
    length: int = 0

    def __post_init__(self) -> None:
        with warnings.catch_warnings(action="ignore"):
            for cell in self.document.cells:
                self._cell = cell
                self._add_all(parse(cell), ())

    def _statement(self, kind: StatementKind, node: ast.stmt, branches: tuple[Branch, ...]) -> Statement:
        self.length += 1
        return Statement(kind, node, self._cell, self.length, branches)

    def _bind(self, names: Iterable[str], statement: Statement) -> None:
        for name in names:
            self.bindings.setdefault(name, []).append(statement)

    def _change(self, name: str, member: str, node: ast.stmt, branches: tuple[Branch, ...]) -> None:
        statement = self._statement("change", node, branches)
        statement.member = member
        self.changes.setdefault(name, []).append(statement)

    def _add_all(self, nodes: Iterable[ast.stmt | Broken], branches: tuple[Branch, ...]) -> None:
        for node in nodes:
            self._add(node, branches)

    def _add(self, node: ast.stmt | Broken, branches: tuple[Branch, ...]) -> None:
        match node:
            case ast.ClassDef():
                node.bases = [base for base in node.bases if not self._is_mixin(base)]
                self._bind([node.name], self._statement("class", node, branches))
            case ast.FunctionDef():
                self._add_function(node, branches)
            case ast.Import() | ast.ImportFrom():
                self._add_import(node, branches)
            case ast.Assign(targets):
                self._add_assignment(node, targets, branches)
            case ast.AnnAssign(target, value=ast.expr()) | ast.AugAssign(ast.Name() as target):
                self._add_assignment(node, [target], branches)
            case ast.Expr(ast.Call() as call):
                self._add_call(node, call, branches)
            case ast.For(body=[ast.Expr(ast.Call(ast.Name("setattr"), [ast.Name(name), *_]))]):
                self._change(name, "", node, branches)
            case ast.If():
                condition = ast.copy_location(ast.Assert(node.test), node)
                tests = [self._statement("test", condition, ())]
                self._add_all(node.body, (*branches, Branch(tests)))
                self._add_all(node.orelse, (*branches, Branch(tests, otherwise=True)))
            case ast.Try():
                self._add_try(node, branches)
            case ast.With():
                self.passed_over.extend(node.items)
                self._add_all(node.body, branches)
            case Broken():
                statement = self._statement("broken", ast.Pass(), branches)
                statement.finding = node.finding
                self._bind(node.defines | node.assigns, statement)
                self.broken.append((node, statement.position))
            case _:
                self.passed_over.append(node)

    def _add_try(self, node: ast.Try, branches: tuple[Branch, ...]) -> None:
        """A `try` is taken to succeed when its imports do."""
        tests: list[Statement] = []
        for inner in node.body:
            known = len(self.imports)
            self._add(inner, (*branches, Branch(tuple(tests))))
            tests += self.imports[known:]
        for handler in node.handlers:
            self._add_all(handler.body, (*branches, Branch(tests, otherwise=True)))
        self._add_all(node.orelse, (*branches, Branch(tests)))
        self._add_all(node.finalbody, branches)

    def _add_import(self, node: ast.Import | ast.ImportFrom, branches: tuple[Branch, ...]) -> None:
        """Each name is imported alone, so that one that is missing does not take the others with it."""
        for alias in node.names:
            single = node
            if len(node.names) > 1:
                single = copy.copy(node)
                single.names = [alias]
            statement = self._statement("import", single, branches)
            self.imports.append(statement)
            if alias.name == "*":
                self.stars.append(statement)
            else:
                self._bind([alias.asname or alias.name.partition(".")[0]], statement)

    def _add_function(self, node: ast.FunctionDef, branches: tuple[Branch, ...]) -> None:
        node.decorator_list = [item for item in node.decorator_list if _decorator_name(item) not in _COMPILERS]
        for decorator in node.decorator_list:
            owners = _patched_classes(decorator, node)
            for owner in owners:
                self._change(owner, node.name, _attachment(node, decorator, owner), branches)
            if owners:
                return
            match decorator:
                case ast.Call(args=[ast.Name(owner), *_]) if self._is_class(owner):  # the learner's own add_to_class
                    self._change(owner, node.name, node, branches)
                    return
        self._bind([node.name], self._statement("function", node, branches))

    def _is_class(self, name: str) -> bool:
        return any(statement.kind == "class" for statement in self.bindings.get(name, ()))

    def _is_mixin(self, base: ast.expr) -> bool:
        return last_name(base) in _MIXINS and any(
            isinstance(s.node, ast.ImportFrom) and (s.node.module or "").startswith("sklearn")
            for s in self.bindings.get(last_name(base), ())
        )

    def _add_assignment(self, node: ast.stmt, targets: list[ast.expr], branches: tuple[Branch, ...]) -> None:
        match node:
            case ast.Assign(value=ast.Call(ast.Attribute(attr="parse_args" | "parse_known_args"), [], []) as call):
                # The script's defaults apply: the command line is ours.
                call.args = [ast.copy_location(ast.List([], ast.Load()), call)]
        names = []
        for target in _unpacked(targets):
            match target:
                case ast.Name(name):
                    names.append(name)
                case ast.Attribute(ast.Name(name), member):
                    self._change(name, member, node, branches)
                case ast.Subscript(ast.Name(name)):
                    self._change(name, "", node, branches)
        if names:
            self._bind(names, self._statement("assignment", node, branches))

    def _add_call(self, node: ast.stmt, call: ast.Call, branches: tuple[Branch, ...]) -> None:
        match call:
            case ast.Call(ast.Name("setattr"), [ast.Name(name), member, _]):
                self._change(name, str(member.value) if isinstance(member, ast.Constant) else "", node, branches)
            case ast.Call(ast.Name(name)) if name in self.bindings:  # such as `setup()`, which sets globals
                body = getattr(self.bindings[name][-1].node, "body", ())
                names = [name for inner in body if isinstance(inner, ast.Global) for name in inner.names]
                self._bind(names, self._statement("assignment", node, branches))
            case ast.Call(ast.Attribute(ast.Name(name), method)) if method in _GROWS:
                self._change(name, "", node, branches)
            case ast.Call(ast.Attribute(ast.Attribute(ast.Name("sys"), "path")), [*_, folder]):
                parts = [n for n in ast.walk(folder) if isinstance(n, ast.Constant) and isinstance(n.value, str)]
                self.search_path.append("/".join(str(n.value) for n in sorted(parts, key=lambda n: n.col_offset)))


def _unpacked(targets: Iterable[ast.expr]) -> Iterator[ast.expr]:
    for target in targets:
        if isinstance(target, ast.Tuple | ast.List):
            yield from _unpacked(target.elts)
        else:
            yield target.value if isinstance(target, ast.Starred) else target


def last_name(node: ast.expr) -> str:
    """`c` for `a.b.c`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _decorator_name(decorator: ast.expr) -> str:
    return last_name(decorator.func if isinstance(decorator, ast.Call) else decorator)


def _patched_classes(decorator: ast.expr, function: ast.FunctionDef) -> list[str]:
    """The classes that d2l's or fastcore's decorator adds the function to."""
    name = _decorator_name(decorator)
    owners: ast.expr | None = None
    if name in _ATTACHES and isinstance(decorator, ast.Call) and decorator.args:
        owners = decorator.args[0]
    elif name == "patch" and function.args.args:
        owners = function.args.args[0].annotation
    return [node.id for node in ast.walk(owners) if isinstance(node, ast.Name)] if owners else []


def _attachment(function: ast.FunctionDef, decorator: ast.expr, owner: str) -> ast.stmt:
    """Does the decorator's work without it, since its package may not be installed."""
    plain = copy.copy(function)
    plain.decorator_list = [other for other in function.decorator_list if other is not decorator]
    options = {keyword.arg for keyword in decorator.keywords} if isinstance(decorator, ast.Call) else set()
    wrapper = "property" if "as_prop" in options else "classmethod" if "cls_method" in options else ""
    attach = ast.parse(f"{owner}.{function.name} = {wrapper}({function.name})").body
    return ast.copy_location(ast.If(ast.copy_location(ast.Constant(True), function), [plain, *attach], []), function)
