"""The table of what each method does: how it counts, and how it makes vectors. `base.methods` has its traits."""

from collections.abc import Callable
from typing import NamedTuple

from popvec.counts.scanners import CO_OCCURRENCES, FREQUENCIES, INCREMENTAL, Scanner
from popvec.derive.vectors import Material, Vectors


class Recipe(NamedTuple):
    """A method's two steps."""

    scanner: Scanner
    make_vectors: Callable[[Material], Vectors]


# Each of these imports its kernels when it is called, so that no job loads another method's.


def _svd(material: Material) -> Vectors:
    from popvec.derive.recipe import derive_by_svd

    return derive_by_svd(material)


def _lsa(material: Material) -> Vectors:
    from popvec.derive.recipe import derive_lsa

    return derive_lsa(material)


def _reflection(material: Material) -> Vectors:
    from popvec.derive.recipe import derive_by_reflection

    return derive_by_reflection(material)


def _skipgram(material: Material) -> Vectors:
    from popvec.train.recipe import word2vec_vectors

    return word2vec_vectors(material, is_cbow=False)


def _cbow(material: Material) -> Vectors:
    from popvec.train.recipe import word2vec_vectors

    return word2vec_vectors(material, is_cbow=True)


def _glove(material: Material) -> Vectors:
    from popvec.train.recipe import glove_vectors

    return glove_vectors(material)


RECIPES = {
    "pop": Recipe(CO_OCCURRENCES, _svd),
    "count": Recipe(CO_OCCURRENCES, _svd),
    "ri": Recipe(CO_OCCURRENCES, _svd),
    "rri": Recipe(CO_OCCURRENCES, _reflection),
    "isa": Recipe(INCREMENTAL, _svd),
    "rmi": Recipe(CO_OCCURRENCES, _svd),
    "lsa": Recipe(CO_OCCURRENCES, _lsa),
    "skipgram": Recipe(FREQUENCIES, _skipgram),
    "cbow": Recipe(FREQUENCIES, _cbow),
    "glove": Recipe(CO_OCCURRENCES, _glove),
}
