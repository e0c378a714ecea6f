"""Programs and packages that a user's machine may lack. Their tests skip there, and fail in CI."""

import importlib.util
import os
import shutil

import pytest


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    return shutil.which(name) or lacking(f"{name} is not on PATH")


def package(name):
    if importlib.util.find_spec(name) is None:
        lacking(f"the Python package {name} is not installed")
    return importlib.import_module(name)
