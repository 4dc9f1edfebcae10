"""The weighted matrix. It is never whole in memory: tasks weight its rows where their shards are held."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from popvec.counts.rows import Rows
from popvec.derive import product
from popvec.derive.product_kernels import BLOCK, PANEL, sketch_rows
from popvec.derive.survey import Columns, RankedWords, Selection
from popvec.derive.tiles import TileBuilder, Tiles, blocks_in, side_by_side, transposed
from popvec.derive.weighting import root_factors, weigh
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, aligned_zeros, scratch, spans, spans_by_size
from popvec.runtime.held import Held, InMemory
from popvec.runtime.workspace import Workspace

# These fix the order of floating-point sums, so they must not depend on threads or memory.
_BAND_ENTRIES = 1 << 23
_MOST_STRIPES = 32
_SAMPLED_ENTRIES = 1 << 20

_TASK_ENTRIES = 1 << 22
_TASK_ROWS = 4096


class Weigher(NamedTuple):
    """What a task needs to turn a selection of counts into weights."""

    columns: Held[Columns]
    settings: Settings
    floats: bool

    def pieces(self, selection: Selection) -> Iterator[Rows]:
        """The selection's weighted rows, a bounded number of entries at a time."""
        columns = self.columns.get()
        return (weigh(rows, columns, self.settings, self.floats) for rows in selection.pieces(columns))

    def folded(self, selection: Selection) -> Iterator[Rows]:
        """Like `pieces`, for the SVD: a column that stands for k identical documents is multiplied by sqrt(k)."""
        copies = self.columns.get().copies
        if copies is None:
            yield from self.pieces(selection)
            return
        factors = np.sqrt(copies, dtype=np.float32)
        for rows in self.pieces(selection):
            yield rows._replace(values=rows.values * factors[rows.columns])

    def tiles(self, selection: Selection, entries: int, floor: float = 0.0) -> Tiles:
        """The folded rows as tiles, keeping only weights larger than `floor`. There are at most `entries`."""
        columns = self.columns.get()
        builder = TileBuilder(selection.rows, len(columns), entries, floor)
        if self.settings.weighting == "root" and not self.floats and columns.copies is None:
            factors = root_factors(columns, self.settings)
            for counts in selection.packed_rows(columns):
                builder.add_counts(counts, factors)
        else:
            for weights in self.folded(selection):
                builder.add_weights(weights)
        return builder.finish()


@dataclass
class Matrix:
    """The vocabulary's weighted rows. Methods take `rows` as rising places in stored order."""

    vocabulary: RankedWords
    columns: Columns
    weigher: Weigher
    workspace: Workspace

    def tasks(self, rows: Array) -> list[Array]:
        """Cut these rows into groups that are each the work of one task."""
        return [rows[span] for span in spans_by_size(self.vocabulary.sizes[rows], _TASK_ENTRIES, _TASK_ROWS)]

    def dense(self, rows: Array) -> Array:
        """These rows as a dense array, with their columns folded."""
        tasks = ((self.weigher, self.vocabulary.select(group)) for group in self.tasks(rows))
        return np.concatenate(list(self.workspace.run(_dense_rows, tasks)))

    def floor_keeping(self, rows: Array, entries: float) -> float:
        """The absolute value that about `entries` of these rows' weights exceed, estimated from a sample of rows."""
        sizes = self.vocabulary.sizes[rows]
        if sizes.sum() <= entries:
            return 0.0
        by_size = rows[np.argsort(sizes, kind="stable")]
        step = max(1, int(sizes.sum()) // _SAMPLED_ENTRIES)
        sample = np.sort(by_size[step // 2 :: step])
        dropped_share = 1 - entries / sizes.sum()
        parts = np.array_split(sample, min(len(sample), self.workspace.lanes))
        tasks = ((self.weigher, self.vocabulary.select(part)) for part in parts)
        magnitudes = np.concatenate([np.zeros(1, np.float32), *self.workspace.run(_magnitudes, tasks)])
        place = int(dropped_share * len(magnitudes))
        magnitudes.partition(place)
        return float(np.nextafter(magnitudes[place], np.float32(0)))  # so that weights that tie with it are kept

    def project(self, rows: Array, panels: Array, dim: int) -> Iterator[tuple[Array, Array]]:
        """Groups of rows, each with its product with the panels. A row's result does not depend on its group."""
        vocabulary = self.vocabulary
        groups = self.tasks(rows)
        shared = self.workspace.share(panels)
        tasks = (
            (self.weigher, vocabulary.select(group), vocabulary.sizes[group].sum(), shared, dim) for group in groups
        )
        return zip(groups, self.workspace.run(_project, tasks))


class Bands:
    """Rows that are multiplied many times, and so are kept as tiles, both plain and transposed.

    A band is a run of rows, and a stripe is a run of columns. `tiles[band]` holds the band's rows, and then the
    transpose of each of its stripes. Each row of a product is summed by a single task.
    """

    def __init__(self, matrix: Matrix, rows: Array, floor: float, entries: int) -> None:
        """About `entries` of the rows' weights exceed `floor`."""
        vocabulary = matrix.vocabulary
        self.workspace = matrix.workspace.for_many_passes(8 * entries)
        self.bands = spans_by_size(vocabulary.sizes[rows], _BAND_ENTRIES, BLOCK)
        blocks_per_stripe = -(-blocks_in(len(matrix.columns)) // _MOST_STRIPES)
        self.stripes = spans(len(matrix.columns), BLOCK * blocks_per_stripe)
        tasks = (
            (matrix.weigher, vocabulary.select(rows[band]), vocabulary.sizes[rows[band]].sum(), floor, self.stripes)
            for band in self.bands
        )
        if self.workspace is matrix.workspace:
            self.tiles = [parts for parts, _ in self.workspace.keep(_tile_band, tasks)]
        else:
            self.tiles = [list(map(self.workspace.hold, parts)) for parts, _ in matrix.workspace.run(_tile_band, tasks)]

    def times(self, panels: Array, out: Array) -> None:
        """out = rows @ panels, as float32."""
        shared = self.workspace.share(panels)
        # A task takes all the panels, unless that would leave threads idle.
        panels_per_task = 1
        if len(self.bands) >= 3 * self.workspace.lanes:
            panels_per_task = len(panels)
        groups = spans(len(panels), panels_per_task)
        places = [(number, group) for number in range(len(self.bands)) for group in groups]
        tasks = ((self.tiles[number][0], self.bands[number], shared, group) for number, group in places)
        for (number, group), result in zip(places, self.workspace.run(_band_times, tasks)):
            out[self.bands[number], group.start * PANEL : group.stop * PANEL] = result

    def transposed_times(self, panels: Array, out: Array) -> None:
        """out = rows.T @ panels, as panels."""
        self._by_stripe(_stripe_times, out, self.workspace.share(panels))

    def transposed_sketch(self, signed_places: tuple[Array, Array], out: Array) -> None:
        """The same, for a factor that has in each row one sign, at one place."""
        self._by_stripe(_stripe_sketch, out, *signed_places, len(out))

    def _by_stripe(self, function: Callable[..., Array], out: Array, *factor: object) -> None:
        first_rows = np.array([band.start for band in self.bands])
        tasks = (([parts[1 + n] for parts in self.tiles], first_rows, *factor) for n in range(len(self.stripes)))
        for stripe, result in zip(self.stripes, self.workspace.run(function, tasks)):
            out[:, stripe] = result


def _aligned(shared: Held[Array]) -> Array:
    """Panels that came over the network may straddle cache lines, which halves the product's speed."""
    assert isinstance(shared, InMemory)
    if shared.value.ctypes.data % 64:
        copy = aligned_zeros(shared.value.shape, np.uint32)
        copy[:] = shared.value
        shared.value = copy
    return shared.value


def _dense_rows(weigher: Weigher, selection: Selection) -> Array:
    dense = np.zeros((selection.rows, len(weigher.columns.get())))
    done = 0
    for rows in weigher.folded(selection):
        dense[done + np.repeat(np.arange(len(rows.sizes)), rows.sizes), rows.columns] = rows.values
        done += len(rows.sizes)
    return dense


def _magnitudes(weigher: Weigher, selection: Selection) -> Array:
    return np.concatenate([np.empty(0, np.float32), *(np.abs(rows.values) for rows in weigher.folded(selection))])


def _tile_band(
    weigher: Weigher, selection: Selection, entries: int, floor: float, stripes: list[slice]
) -> tuple[list[Tiles], None]:
    tiles = weigher.tiles(selection, entries, floor)
    return [Tiles(tiles.starts, tiles.entries.copy()), *transposed(tiles, selection.rows, stripes)], None


def _project(weigher: Weigher, selection: Selection, entries: int, panels: Held[Array], dim: int) -> Array:
    result = np.empty((selection.rows, dim), np.float32)
    return product.multiply(weigher.tiles(selection, entries), _aligned(panels), result)


def _band_times(held: Held[Tiles], band: slice, panels: Held[Array], group: slice) -> Array:
    result = np.empty((band.stop - band.start, (group.stop - group.start) * PANEL), np.float32)
    return product.multiply(held.get(), _aligned(panels)[group], result)


def _stripe_times(stripe: list[Held[Tiles]], first_rows: Array, shared: Held[Array]) -> Array:
    panels = _aligned(shared)
    tiles, dense = _with_room_for_product(stripe, len(panels))
    return _as_panels(product.multiply(tiles, panels, dense, first_rows))


def _stripe_sketch(stripe: list[Held[Tiles]], first_rows: Array, places: Array, signs: Array, panels: int) -> Array:
    tiles, dense = _with_room_for_product(stripe, panels)
    sketch_rows(*tiles, first_rows, places, signs, dense)
    return _as_panels(dense)


def _with_room_for_product(stripe: list[Held[Tiles]], panels: int) -> tuple[Tiles, Array]:
    parts = [part.get() for part in stripe]
    rows = len(parts[0].starts) - 1
    return side_by_side(parts), scratch("stripe", rows * panels * PANEL, np.float32).reshape(rows, -1)


def _as_panels(dense: Array) -> Array:
    result = np.empty((dense.shape[1] // PANEL, len(dense), PANEL // 2), np.uint32)
    product.pack(dense, result)
    return result
