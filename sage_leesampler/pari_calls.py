r"""
The one way to PARI.

Keep none of its objects after the block: any thread may run the garbage collector, and freeing
them is a call of PARI too.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from cypari2 import Pari, PariError

from sage.libs.pari import pari

from .limits import InfeasibleError
from .main_thread import check_main_thread


@contextmanager
def using_pari(job: str) -> Iterator[Pari]:
    """Give PARI for a job. If it runs out of precision or of stack, the job is refused."""
    check_main_thread(job)
    try:
        yield pari
    except PariError as error:
        raise InfeasibleError(f"{job} is beyond PARI ({error.errtext()})") from None
