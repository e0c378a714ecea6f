"""Compiles and runs one top-level statement. Whatever goes wrong becomes a `LoadError`."""

import __future__

import ast
import copy
import warnings
from collections.abc import Callable
from dataclasses import replace
from types import CodeType

from layerlab.harness.scope import LoadError
from layerlab.harness.source.outline import Statement
from layerlab.harness.source.restraint import Restrained, restrained
from layerlab.harness.source.syntax import explain
from layerlab.harness.source.tracebacks import frames
from layerlab.harness.wording import error, say
from layerlab.v1.report_pb2 import Frame

_FORGIVING = "try: pass\nexcept __LoadError__ as __failure__: {name} = __raising__(__failure__)"


def execute(statement: Statement, namespace: dict[str, object]) -> None:
    try:
        _execute(statement, namespace)
    except LoadError:
        if not isinstance(statement.node, ast.ClassDef):
            raise
        namespace.update(__LoadError__=LoadError, __raising__=raising)
        _execute(replace(statement, node=_forgiving(statement.node), code=None), namespace)


def _execute(statement: Statement, namespace: dict[str, object]) -> None:
    code = compiled(statement)
    try:
        with restrained(statement.kind != "import"):
            exec(code, namespace)
    except (LoadError, RecursionError):
        raise
    except Restrained:
        sentence = say(
            "The layer depends on a line that trains, or reads or writes data, and a check never runs those. "
            "Pass the value in as an argument instead."
        )
        raise LoadError(error(sentence, frames=[_frame(statement)])) from None
    except (Exception, SystemExit) as failure:
        raise failed(statement, failure) from None


def _forgiving(node: ast.ClassDef) -> ast.ClassDef:
    """The class, such that `def fit(self, data=MISSING)` fails only when it is called."""
    node = copy.copy(node)
    node.body = list(node.body)
    for index, member in enumerate(node.body):
        if isinstance(member, ast.FunctionDef):
            [guard] = ast.parse(_FORGIVING.format(name=member.name)).body
            assert isinstance(guard, ast.Try)
            guard.body = [member]
            node.body[index] = guard
    return node


def compiled(statement: Statement) -> CodeType:
    """Annotations stay text, so that what they name need not exist."""
    if statement.finding:
        raise LoadError(statement.finding)
    if statement.code is None:
        module, label = ast.Module([statement.node], []), statement.cell.label
        try:
            with warnings.catch_warnings(action="ignore"):
                flags = __future__.annotations.compiler_flag
                statement.code = compile(module, label, "exec", flags, dont_inherit=True, optimize=0)
        except SyntaxError as failure:
            raise LoadError(explain(failure, label, statement.cell.text)) from None
        except (RecursionError, ValueError) as failure:
            raise failed(statement, failure) from None
    return statement.code


def raising(failure: LoadError) -> Callable[..., None]:
    def method(*arguments: object, **keywords: object) -> None:
        raise failure

    return method


def _frame(statement: Statement) -> Frame:
    line = statement.node.lineno
    return Frame(file=statement.cell.label, line=line, code=statement.cell.lines[line - 1].strip()[:200])


def failed(statement: Statement, failure: BaseException) -> LoadError:
    sentence = say(
        "A line that the layer depends on raised {kind}: {message}",
        kind=type(failure).__name__,
        message=str(failure)[:500],
    )
    return LoadError(error(sentence, frames=frames(failure.__traceback__) or [_frame(statement)]))
