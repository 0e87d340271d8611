import numpy as np

from .planes import Planes
from .profile_words import WordSource

class LevelWords(WordSource):
    def __init__(
        self,
        planes: Planes,
        n: int,
        numbers: np.ndarray,
        spans: np.ndarray,
        far_counts: np.ndarray,
        arranged: np.ndarray,
        keep: bool,
    ) -> None: ...
