r"""
The choice of an engine for step 1.
"""

from ..coding.zq_linear_code import ZqLinearCode
from ..geometry.gaussian import Width
from ..limits import InfeasibleError, approximately
from .coset_family import LARGEST_SCALE
from .trellis_engine import TrellisEngine

DEFAULT_MAX_COST = 10**8  # trellis edges, of about 22 bytes each


def check_request(width: Width, algorithm: str | None) -> None:
    """Refuse what no lattice allows, before any time goes into reading one."""
    if algorithm not in (None, TrellisEngine.name):
        raise ValueError(f"algorithm must be None or {TrellisEngine.name!r}, not {algorithm!r}")
    if width.s(53) > LARGEST_SCALE:
        raise ValueError(f"{width.name} is too large: above s = 2^58, points do not fit in int64")


def check_modulus(modulus: int) -> None:
    """Refuse a lattice if this divides the modulus of one of its coordinates."""
    if modulus > LARGEST_SCALE:
        raise InfeasibleError(
            f"the lattice takes {approximately(modulus)} steps or more to repeat along one axis; "
            "above 2^58, its cosets do not fit in int64"
        )


def plan(code: ZqLinearCode, limit: float) -> TrellisEngine:
    """Return the engine for the lattice of a code."""
    check_modulus(code._form.q // min(code._form.dual.column_gcds()))
    return TrellisEngine(code, limit)
