"""Load Sage. Its modules can be imported one by one only after this."""

try:
    import sage.all
except ImportError:  # passagemath
    import sage.all__sagemath_modules  # noqa: F401
