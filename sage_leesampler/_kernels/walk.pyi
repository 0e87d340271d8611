import numpy as np

from .tally import Tally
from .word_block import WordBlock

class Visitor: ...

class Histogram(Visitor):
    def __init__(self, bins: np.ndarray) -> None: ...

class Counter(Visitor):
    def __init__(self, tally: Tally) -> None: ...

class Finder(Visitor):
    def __init__(self, wanted: Tally, most: int) -> None: ...
    def found(self) -> np.ndarray: ...

def walk(
    block: WordBlock,
    steps: np.ndarray,
    radices: np.ndarray,
    modulus: int,
    word: np.ndarray,
    digits: np.ndarray,
    blocks: int,
    visitor: Visitor,
) -> None: ...
