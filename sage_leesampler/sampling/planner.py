r"""
The choice of an engine for step 1.
"""

from ..coding.zq_linear_code import ZqLinearCode
from ..geometry.gaussian import Width
from ..limits import InfeasibleError, approximately
from .coset_family import LARGEST_SCALE
from .trellis_engine import TrellisEngine

DEFAULT_MAX_COST = 10**8  # trellis edges, of about 18 bytes each


def check_request(width: Width, algorithm: str | None) -> None:
    """Refuse what no lattice allows, before any time goes into reading one."""
    if algorithm not in (None, TrellisEngine.name):
        raise ValueError(f"algorithm must be None or {TrellisEngine.name!r}, not {algorithm!r}")
    if width.s(53) > LARGEST_SCALE:
        raise ValueError(f"{width.name} is too large: above s = 2^58, points do not fit in int64")


def plan(code: ZqLinearCode, limit: float) -> TrellisEngine:
    """Return the engine for the lattice of a code."""
    modulus = code._form.q // min(code._form.dual.column_gcds())
    if modulus > LARGEST_SCALE:
        raise InfeasibleError(
            f"the lattice repeats along one axis only after {approximately(modulus)} steps; "
            "above 2^58, its cosets do not fit in int64"
        )
    return TrellisEngine(code, limit)
