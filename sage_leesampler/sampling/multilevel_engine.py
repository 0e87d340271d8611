r"""
Step 1 by the ``multilevel`` engine: lower levels by the mass of their completions, then the top.
"""

from ..coding.counting.method import Coset
from ..workers import Workers
from .class_engine import ClassEngine, sampler_budget
from .level_classes import level_classes


class MultilevelEngine(ClassEngine):
    """Draws the codewords v for one integral centre, as the words v - centre of a coset."""

    name = "multilevel"

    def __init__(self, coset: Coset, limit: float, effort: int) -> None:
        classes = level_classes(coset, sampler_budget(self.name, coset, limit), Workers())
        super().__init__(coset, classes, effort)
