r"""
Codes and cosets as users give them.
"""

from typing import Any

from sage.coding.linear_code_no_metric import AbstractLinearCodeNoMetric
from sage.structure.coerce_dict import MonoDict

from ..integers import integer_vector
from ..reals import described, exact_vector, is_sequence
from .counting.method import Coset
from .multilevel_code import MultilevelCode
from .zq_linear_code import ZqLinearCode

# Weakly keyed by identity, so that Sage's codes and their pickles stay as they are.
_CONVERTED = MonoDict()


def as_zq_code(code: Any) -> ZqLinearCode:
    """Return a linear code of ours or of Sage's as a ZqLinearCode."""
    if isinstance(code, ZqLinearCode):
        return code
    if isinstance(code, MultilevelCode):
        return code._linear
    if not isinstance(code, AbstractLinearCodeNoMetric):
        raise TypeError(f"code must be a linear code, not {described(code)}")
    if code not in _CONVERTED:
        _CONVERTED[code] = ZqLinearCode(code)
    return _CONVERTED[code]


def is_nonlinear(code: Any) -> bool:
    return isinstance(code, MultilevelCode) and not code.is_lattice()


def as_our_code(code: Any) -> ZqLinearCode | MultilevelCode:
    """Return a code as a ZqLinearCode, if it is linear."""
    return code if is_nonlinear(code) else as_zq_code(code)


def read_coset(code: Any, t: Any) -> Coset:
    """Return C + t for a code of ours or of Sage's. ``None`` and 0 stand for no shift."""
    form = as_our_code(code)._form
    if not is_sequence(t):
        exact_vector(t, form.n, "t")  # refuses all but the origin
        return Coset.of(form)
    shift, modulus = integer_vector(t, "t")
    if len(shift) != form.n:
        raise ValueError(f"t must have length {form.n}, not {len(shift)}")
    if modulus not in (None, form.q):
        raise ValueError(f"t holds residues mod {modulus}, but the code is over Z_{form.q}")
    return Coset.of(form, shift)
