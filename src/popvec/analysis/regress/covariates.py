"""Fields as the columns of a regression's design."""

from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.progress import counted, some_of
from popvec.base.wording import option
from popvec.collection.columns import Column
from popvec.collection.divisions import numbers_of
from popvec.text.fields.values import value_key

MOST_LEVELS = 100


class Covariate(NamedTuple):
    """One column of the design, with a value for each use, and the two values between which its move is shown."""

    field: str
    level: str
    baseline: str
    values: Array
    ends: tuple[float, float]


def covariates_of(column: Column, records: Array) -> list[Covariate]:
    """One for a field of numbers or dates. For categories, one for each value but the first in alphabetical order."""
    codes = column.codes[records]
    present = sorted(set(codes.tolist()), key=lambda code: value_key(column.values[code]))
    names = [column.values[code] for code in present]
    if len(present) < 2:
        raise InputError(
            f"{option('on', column.name)}: every use of the word has the value {names[0]}. Name a field that varies.",
            option="on",
        )

    numbers = numbers_of(column)
    if numbers is not None:
        values = numbers[codes]
        low, high = np.percentile(values, [10, 90], method="nearest").tolist()
        if low == high:
            low, high = values.min(), values.max()
        centre = values.mean()  # centring spares precision, and leaves the coefficient as it is
        return [Covariate(column.name, f"{high:g}", f"{low:g}", values - centre, (low - centre, high - centre))]
    if len(present) > MOST_LEVELS:
        raise InputError(
            f"{option('on', column.name)}: it has {counted(len(present), 'value')}, such as {some_of(names, 3)}, and "
            f"the limit for categories is {MOST_LEVELS}. If it names speakers or the like, give it as "
            f"{option('unit')}.",
            option="on",
        )
    return [
        Covariate(column.name, name, names[0], (codes == code).astype(np.float64), (0, 1))
        for code, name in zip(present[1:], names[1:])
    ]
