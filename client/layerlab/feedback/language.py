"""Chooses the reader's language, and puts sentences into it."""

import gettext
import locale
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from layerlab.v1.report_pb2 import Text

ENGLISH, CHINESE = "en", "zh-CN"
GAP = re.compile(r"\{(\w+)\}")

_VARIABLES = ("LAYERLAB_LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
# Terminal escapes, and the marks that reorder the text around them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def choose(language: str | None = None) -> str:
    """The language asked for, else that of `LAYERLAB_LANG`, else the locale's; English unless it is Chinese."""
    name = language or next(filter(None, map(os.environ.get, _VARIABLES)), None) or locale.setlocale(locale.LC_CTYPE)
    return CHINESE if name.lower().startswith(("zh", "chinese")) else ENGLISH


def translate(text: Text, language: str | None = None) -> str:
    """The template may come from a sandbox, so its gaps are filled by name and by nothing cleverer."""
    template, values = text.template, text.values
    if template and choose(language) == CHINESE:
        template = _catalogue().gettext(template)
    # A gap is filled a few times at most, so a short message cannot unfold into a huge one.
    return harmless(GAP.sub(lambda gap: values.get(gap[1], gap[0]), template, count=len(values) + 8))


def paragraph(sentences: Iterable[Text], language: str) -> str:
    return ("" if language == CHINESE else " ").join(translate(sentence, language) for sentence in sentences)


def harmless(text: str) -> str:
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


@cache
def _catalogue() -> gettext.NullTranslations:
    return gettext.translation("layerlab", Path(__file__).with_name("locale"), ["zh_CN"])
