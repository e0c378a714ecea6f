"""The module that a learner's classes and functions claim to be from.

Their real modules never enter `sys.modules`, which is where `dataclasses` looks up the names in an annotation.
"""

import dataclasses
import typing
from dataclasses import KW_ONLY, InitVar
from typing import ClassVar

__all__ = ["KW_ONLY", "ClassVar", "InitVar", "dataclasses", "typing"]
