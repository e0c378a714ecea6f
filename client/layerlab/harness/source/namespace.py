"""A module whose globals are worked out on first use, each by running only the statement that binds it.

Python looks for a global that it cannot find in `__builtins__`, so that is where the module listens.
"""

import ast
import builtins
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from layerlab.harness.scope import LoadError
from layerlab.harness.source import learner
from layerlab.harness.source.execution import execute, failed, raising
from layerlab.harness.source.outline import Branch, Outline, Statement
from layerlab.harness.source.restraint import restrained
from layerlab.harness.source.tracebacks import SOURCES
from layerlab.harness.wording import error, say

_END = sys.maxsize
_BUILTINS = vars(builtins) | {"display": print}
_READ_BY_PYTHON_ITSELF = ("__build_class__", "getattr", "iter", "reversed")


class _Builtins(dict[str, Any]):
    find: Callable[[str], object]

    def __missing__(self, name: str) -> object:
        return self.find(name)


class Namespace:
    def __init__(self, path: str, outline: Outline, importer: Callable[..., ModuleType]) -> None:
        self.path, self.outline, self._import = path, outline, importer
        self.submodule: Callable[[str], ModuleType | None] = lambda name: None
        self.module = ModuleType(learner.__name__)
        self._builtins = _Builtins({name: _BUILTINS[name] for name in _READ_BY_PYTHON_ITSELF}, __import__=importer)
        self._builtins.find = self._global
        self._globals = vars(self.module)
        self._globals[SOURCES] = {cell.label: cell for cell in outline.document.cells}
        self._globals.update(__builtins__=self._builtins, __file__=path, __getattr__=self._attribute)
        self._blank = dict(self._globals)
        self._position = _END  # names have the values that they had when the file reached this statement
        self._results: dict[Statement, dict[str, object] | LoadError | None] = {}  # None while it runs
        self._asking: set[tuple[Statement, str]] = set()
        self._later: list[tuple[Statement, object]] = []

    def value(self, name: str, own: bool = False) -> object:
        """The name's last value. Raises `LoadError`, or `KeyError` if the file does not bind it.

        With `own`, a library's version that was brought in for comparison does not replace the learner's.
        """
        failure = None
        for statement in self._candidates(name):
            if own and self._replaces_own(name, statement):
                continue
            try:
                found = self._starred(statement, name) if statement in self.outline.stars else self._run(statement)
            except LoadError as reason:
                if statement.kind in ("class", "function") or self._is_broken_definition(name, statement):
                    raise  # an older definition must not stand in for it
                failure = failure or reason
                continue
            if name in found and not self._hides_definition(name, statement, found[name]):
                self._apply_changes(name, statement, found[name])
                return found[name]
        if failure and (name in self.outline.bindings or name not in _BUILTINS):
            raise failure
        raise KeyError(name)

    def _global(self, name: str) -> object:
        try:
            value = self.value(name)
        except KeyError:
            if name not in _BUILTINS:
                self._refuse_if_passed_over(name)
            elif name not in self.outline.bindings and not self.outline.stars:
                self._builtins[name] = _BUILTINS[name]  # or a loop would ask for `range` again each time
            return _BUILTINS[name]
        self._globals[name] = value
        return value

    def _attribute(self, name: str) -> object:
        if not name.startswith("__") or name in self.outline.bindings:
            try:
                return self.value(name)
            except KeyError:
                if module := self.submodule(name):
                    return module
        raise AttributeError(f"{self.path} does not define {name!r}")

    def _candidates(self, name: str) -> Iterator[Statement]:
        """The latest first. Then those in a branch not taken, and those further down, for cells run out of order."""
        own = self.outline.bindings.get(name, [])
        if self.outline.stars and all(isinstance(statement.node, ast.ImportFrom | ast.Assign) for statement in own):
            own = sorted(own + self.outline.stars, key=lambda statement: statement.position)
        ready = [statement for statement in reversed(own) if self._results.get(statement, True) is not None]
        not_taken = []
        for statement in ready:
            if statement.position < self._position:
                if all(map(self._is_taken, statement.branches)):
                    yield statement
                else:
                    not_taken.append(statement)
        if name not in _BUILTINS:
            yield from not_taken
            yield from (statement for statement in ready if statement.position > self._position)

    def _is_broken_definition(self, name: str, statement: Statement) -> bool:
        return any(at == statement.position and name in broken.defines for broken, at in self.outline.broken)

    def _hides_definition(self, name: str, statement: Statement, value: object) -> bool:
        """As in `softmax = softmax(scores)`, which leaves numbers where the function was."""
        if statement.kind != "assignment" or callable(value) or _is_learners(value):
            return False
        return any(other.kind in ("class", "function") for other in self.outline.bindings[name])

    def _replaces_own(self, name: str, statement: Statement) -> bool:
        bindings = self.outline.bindings
        if statement.kind not in ("import", "assignment"):
            return False
        if not any(s.kind in ("class", "function") and not s.branches for s in bindings[name]):
            return False
        parts = list(ast.walk(statement.node))
        read = [part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)]
        builds_on_own = any(s.kind != "import" for used in read for s in bindings.get(used, ()))
        return not builds_on_own and not any(isinstance(part, ast.Lambda) for part in parts)

    def _is_taken(self, branch: Branch) -> bool:
        try:
            for test in branch.tests:
                self._starred(test, "") if test in self.outline.stars else self._run(test)
        except LoadError:
            return branch.otherwise
        return not branch.otherwise

    def _starred(self, statement: Statement, name: str) -> dict[str, object]:
        assert isinstance(statement.node, ast.ImportFrom)
        try:
            with restrained(False):
                module = self._import(statement.node.module or "", None, None, ("*",), statement.node.level)
        except LoadError:
            raise
        except Exception as failure:
            raise failed(statement, failure) from None
        public = name in vars(module)["__all__"] if "__all__" in vars(module) else not name.startswith("_")
        if not name or not public or (statement, name) in self._asking:  # two files may import * from each other
            return {}
        self._asking.add((statement, name))
        try:
            return {name: getattr(module, name)}
        except AttributeError:
            return {}
        finally:
            self._asking.remove((statement, name))

    def _apply_changes(self, name: str, binding: Statement, value: object) -> None:
        """Runs `name.method = ...` and the like, from the binding up to the name's next one."""
        changes = self.outline.changes.get(name)
        if changes and (binding.kind != "import" or _is_learners(value)):
            others = self.outline.bindings.get(name, ())
            following = (s.position for s in others if s.position > binding.position and s.kind != "broken")
            end = next(following, _END)
            for change in changes:
                if binding.position < change.position < end and change not in self._results:
                    # A binding that is used from a branch not taken, as under `__main__`, brings its changes along.
                    if not all(self._is_taken(arm) for arm in change.branches if arm not in binding.branches):
                        continue
                    if change.position < self._position:
                        self._change(change, value)
                    else:
                        self._later.append((change, value))
        while self._later and self._position == _END:
            self._change(*self._later.pop(0))

    def _change(self, change: Statement, owner: object) -> None:
        if change in self._results:
            return
        try:
            self._run(change)
        except LoadError as failure:
            if isinstance(owner, type) and change.member and not hasattr(owner, change.member):
                setattr(owner, change.member, raising(failure))

    def _run(self, statement: Statement) -> dict[str, object]:
        """Runs a statement once, among the globals of its own place in the file, and returns those that it leaves."""
        if statement not in self._results:
            self._results[statement] = None
            outer = self._position, dict(self._globals)
            self._enter(statement.position, self._blank)
            try:
                execute(statement, self._globals)
                self._results[statement] = dict(self._globals)
            except LoadError as failure:
                self._results[statement] = failure
            finally:
                self._enter(*outer)
                if self._results[statement] is None:  # interrupted
                    del self._results[statement]
        result = self._results[statement]
        if isinstance(result, LoadError):
            raise result.with_traceback(None)
        return result or {}

    def _enter(self, position: int, values: dict[str, object]) -> None:
        self._position = position
        self._globals.clear()
        self._globals.update(values)

    def _refuse_if_passed_over(self, name: str) -> None:
        for node in (inner for outer in self.outline.passed_over for inner in ast.walk(outer)):
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store):
                sentence = say(
                    "The layer uses the global variable {name}, which is only set by a loop or a `with` block that a "
                    "check never runs. Did you mean an argument, or an attribute of self?",
                    name=name,
                )
                raise LoadError(error(sentence))


def _is_learners(value: object) -> bool:
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return home == learner.__name__
