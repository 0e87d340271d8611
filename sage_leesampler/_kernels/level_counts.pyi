import numpy as np

from .planes import Planes
from .tally import Tally

def count(
    planes: Planes,
    near: np.ndarray,
    deltas: np.ndarray,
    top: np.ndarray | None,
    number: int,
    inner: int,
    stop: int,
    fuel: int,
    tally: Tally,
    bins: np.ndarray | None,
    marks: np.ndarray | None,
) -> tuple[int, int]: ...
def classify(trie: Tally, terms: np.ndarray, marks: np.ndarray) -> np.ndarray: ...
