from hypothesis import settings

import sage_leesampler  # noqa: F401  (loads Sage, before any test imports one of its modules)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
