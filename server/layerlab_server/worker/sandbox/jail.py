"""Hides files without Landlock: root moves the process into a folder that holds nothing else, as another user."""

import os
import shutil
import stat
from pathlib import Path

from layerlab_server.worker.sandbox import readable

UID = 65533  # owns no file, and is not `nobody`, which other services share

_UNUSED = shutil.ignore_patterns("tests", "*.pyi", "*.opt-?.pyc", "*.a")


class Jail:
    """Binding folders into place would take CAP_SYS_ADMIN, so the files are linked or copied."""

    def __init__(self, root: Path) -> None:
        self._root = root
        for path in readable.paths():
            inside = root / path.relative_to("/")
            inside.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, inside, ignore=_UNUSED, copy_function=_place, ignore_dangling_symlinks=True)
            else:
                _place(path, inside)
        for folder, _, _ in os.walk(root):
            Path(folder).chmod(0o755)

    def enter(self) -> None:
        os.chroot(self._root)
        os.chdir("/")
        os.setgroups([])
        os.setresgid(UID, UID, UID)
        os.setresuid(UID, UID, UID)


def _place(source: str | Path, target: str | Path) -> None:
    original = Path(source).resolve()
    if original.stat().st_mode & stat.S_IROTH:
        try:
            return os.link(original, target)
        except OSError:
            pass  # another file system
    shutil.copy2(original, target)  # with its time, which compiled modules are checked against
    return Path(target).chmod(0o644)
