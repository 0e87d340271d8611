import importlib
import importlib.util

from hypothesis import settings

import sage_leesampler  # noqa: F401  (loads Sage, before any test imports one of its modules)

if importlib.util.find_spec("sage.all__sagemath_symbolics"):  # passagemath loads it on request
    importlib.import_module("sage.all__sagemath_symbolics")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
