import numpy as np

class Tally:
    def __init__(self, key_words: int, limbs: int) -> None: ...
    def rows(self) -> np.ndarray: ...
    def add_product(self, left: np.ndarray, right: np.ndarray) -> None: ...
    def add_states(
        self,
        edges: np.ndarray,
        word_terms: np.ndarray,
        word_starts: np.ndarray,
        state_terms: np.ndarray,
        state_starts: np.ndarray,
    ) -> np.ndarray: ...
