from collections.abc import Callable

import numpy as np

from .bells import Bells
from .inversion import Table
from .rejection import Proposer

class KleinWalk(Proposer):
    def __init__(self, bells: Bells, kinds: np.ndarray, mu: np.ndarray) -> None: ...

class ListedWalk(Proposer):
    table: Table
    def __init__(
        self,
        walk: KleinWalk | None,
        table: Table,
        bases: np.ndarray,
        givens: np.ndarray,
        entry: Callable[[int], tuple[np.ndarray, np.ndarray]],
    ) -> None: ...
