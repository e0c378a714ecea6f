"""Packs the installed layerlab back into a wheel, since there is no index to fetch one from."""

import base64
import csv
import hashlib
import importlib.metadata
import importlib.util
import io
import zipfile
from pathlib import Path

_PACKAGES = ("layerlab", "layerlab_server")
_WHEEL = b"Wheel-Version: 1.0\nGenerator: layerlab\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def own_wheel() -> tuple[str, bytes]:
    """The wheel's file name and content. It is the same from a checkout as from an installed wheel."""
    installed = importlib.metadata.distribution("layerlab")
    release = f"layerlab-{installed.version}"
    files = {path: content for package in _PACKAGES for path, content in _files_of(package).items()}
    for name in ("METADATA", "entry_points.txt"):
        files[f"{release}.dist-info/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{release}.dist-info/WHEEL"] = _WHEEL
    files[f"{release}.dist-info/RECORD"] = _record(files, f"{release}.dist-info/RECORD")

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
    return f"{release}-py3-none-any.whl", packed.getvalue()


def _files_of(package: str) -> dict[str, bytes]:
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    folder = Path(spec.origin).parent
    paths = {path.relative_to(folder.parent): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {
        inside.as_posix(): path.read_bytes()
        for inside, path in paths.items()
        if not any(part == "__pycache__" or part.startswith(".") for part in inside.parts)
    }


def _record(files: dict[str, bytes], own_path: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for path, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([path, f"sha256={digest}", len(content)])
    rows.writerow([own_path, "", ""])
    return text.getvalue().encode()
