from collections.abc import Callable

import numpy as np

from .coordinates import Coordinates

class WideCoordinates(Coordinates):
    acceptance: Callable
    def __init__(
        self,
        *layout: object,
        fractions: np.ndarray,
        rate: float,
        low_bits: int,
        acceptance: Callable,
    ) -> None: ...
