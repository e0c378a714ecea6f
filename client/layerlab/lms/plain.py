"""A plain folder: each subfolder, script, notebook or archive is one student, named by its stem."""

import re

from layerlab.lms.upload import Upload

_SUFFIXES = re.compile(r"(\.(py|ipynb|txt|json|zip|tar|t?gz|bz2|xz|rar|7z))+$", re.IGNORECASE)


def upload(path: str) -> Upload:
    top, slash, rest = path.partition("/")
    return Upload(top, rest) if slash else Upload(_SUFFIXES.sub("", top), top)
