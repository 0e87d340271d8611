from collections.abc import Callable

import numpy as np

from .bells import Bells
from .pipeline import Stage

def exponent_error(exponent: float, form_error: float, centre_error: float) -> float: ...

class Proposer:
    bells: Bells
    words: float
    steps: float
    product_error: float

class Rejection(Stage):
    proposer: Proposer
    law: Callable
    def __init__(
        self,
        proposer: Proposer,
        *,
        centres: np.ndarray,
        centre_errors: np.ndarray,
        rates: np.ndarray,
        excesses: np.ndarray,
        form_error: float,
        least: float,
        law: Callable,
        acceptance: float,
        most_trials: int,
        failed: np.ndarray | None,
        failure: Callable[[], Exception] | None,
    ) -> None: ...
    def pilot(self, words: np.ndarray, rounds: int, refiner: object) -> np.ndarray: ...
