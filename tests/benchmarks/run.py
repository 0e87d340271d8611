"""
Print each speed figure beside its yardstick and its target. Run it on an idle machine.

Arguments name the groups to run; the default is all.
"""

import importlib
import importlib.util
import sys

import enumeration
import sampling

if __name__ == "__main__":
    if importlib.util.find_spec("sage.all__sagemath_symbolics"):  # for Sage's own sampler
        importlib.import_module("sage.all__sagemath_symbolics")
    for group in sampling.GROUPS + enumeration.GROUPS:
        if group.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            group()
            print()
