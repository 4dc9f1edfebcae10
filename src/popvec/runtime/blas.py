"""Holding BLAS to one thread inside each of ours, so that results repeat."""

import functools
import sys
from contextlib import AbstractContextManager

from threadpoolctl import ThreadpoolController


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS's own threads would split sums in ways that depend on their number."""
    return _libraries(len(sys.modules)).limit(limits=1, user_api="blas")


@functools.lru_cache(maxsize=1)
def _libraries(modules_imported: int) -> ThreadpoolController:
    """Finding them takes longer than a small study, so it is done again only after an import, which may bring one."""
    return ThreadpoolController()
