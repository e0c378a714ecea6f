"""Brings the Chinese catalogue up to date with every `say(...)` in the source, and compiles it.

With --check it changes nothing. Either way it lists what is left to do, and then exits with 1.
"""

import ast
import io
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, mofile, pofile

from layerlab.feedback.language import GAP

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "client/layerlab/feedback/locale/zh_CN/LC_MESSAGES/layerlab.po"
COMPILED = SOURCE.with_suffix(".mo")


def sentences() -> Iterator[str]:
    for path in sorted([*ROOT.glob("client/**/*.py"), *ROOT.glob("server/**/*.py")]):
        text = path.read_text(encoding="utf-8")
        nodes = ast.walk(ast.parse(text)) if "say(" in text else ()
        for call in sorted((node for node in nodes if isinstance(node, ast.Call)), key=lambda node: node.lineno):
            match call:
                case ast.Call(ast.Name("say"), [ast.Constant(str(template))], keywords):
                    given = {keyword.arg for keyword in keywords}
                    if None not in given and not given.issuperset(GAP.findall(template)):
                        sys.exit(f"{path}:{call.lineno}: a gap has no value")
                    yield template
                case ast.Call(ast.Name("say")):
                    sys.exit(f"{path}:{call.lineno}: say() takes a literal, or it cannot be translated")


def refreshed(old: Catalog) -> Catalog:
    new = Catalog("zh_CN", header_comment=old.header_comment, fuzzy=False)
    new.mime_headers = old.mime_headers
    for template in sentences():
        new.add(template, known.string if (known := old.get(template)) else "").flags.clear()
    return new


def faults(catalogue: Catalog) -> Iterator[str]:
    for message in list(catalogue)[1:]:
        if not message.string:
            yield f"not translated: {message.id}"
        elif set(GAP.findall(str(message.id))) != set(GAP.findall(str(message.string))):
            yield f"the gaps differ: {message.id}"


def main() -> None:
    with SOURCE.open("rb") as file:
        old = pofile.read_po(file)
    catalogue = refreshed(old)
    source, compiled = io.BytesIO(), io.BytesIO()
    pofile.write_po(source, catalogue, width=120)
    mofile.write_mo(compiled, catalogue)
    left = list(faults(catalogue))
    if "--check" not in sys.argv:
        SOURCE.write_bytes(source.getvalue().rstrip() + b"\n")
        COMPILED.write_bytes(compiled.getvalue())
    else:
        with COMPILED.open("rb") as file:
            shipped = mofile.read_mo(file)
        if not _entries(catalogue) == _entries(old) == _entries(shipped):
            left.append("the catalogue is out of date: run `make messages`")
    sys.exit("\n".join(left) or None)


def _entries(catalogue: Catalog) -> dict[object, object]:
    return {message.id: message.string for message in catalogue if message.id and message.string}


if __name__ == "__main__":
    main()
