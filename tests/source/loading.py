"""Builds files in memory, and loads from them."""

import json
from textwrap import dedent

from layerlab.harness.source import Files


def notebook(*cells):
    made = [{"cell_type": "code", "source": dedent(cell).lstrip("\n").splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": made, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1).encode()


def cells(*texts, **options):
    return Files({"hw.ipynb": notebook(*texts)}, **options)


def scripts(texts, **options):
    return Files({path: dedent(text).lstrip("\n").encode() for path, text in texts.items()}, **options)


def script(text, **options):
    return scripts({"hw.py": text}, **options)


def definition(files, name):
    return next(found for found in files.definitions if found.name == name)


def load(files, name):
    return files.load(definition(files, name))
