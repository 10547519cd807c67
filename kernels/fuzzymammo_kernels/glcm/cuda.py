"""The GPU twin of `cpu`. A block takes one region and one offset, or group of merged offsets.

Cells near the diagonal, where nearly all pairs fall, are counted in shared memory. The rest go to
a hash table in device memory, so memory never grows with levels squared.
"""

import numpy as np

from ..runtime.compile import Array, signed
from ..runtime.cuda import (
    MOST_BLOCKS,
    SCRATCH_WORDS,
    WARP,
    cuda,
    cupy,
    device_step,
    flags_of,
    kernel,
    launch,
    take,
    warp_max,
    warp_min,
    warp_sum,
)
from . import formulas as f
from .lookup import hash_slot, pair_at, slots_for

_SHARED_CELLS = 4096
_SMALL_BLOCK, _LARGE_BLOCK, _LARGE_FROM_PIXELS = 128, 1024, 1 << 16
_ROWS_TO_A_THREAD = 16
_SUMS = f.SUMS
_KEYS, _PAIRS, _USED = range(3)  # Rows of a block's hash table.
_LOW, _HIGH, _LAST_SHARED, _HASHED = range(4)  # What a block has found so far.


@device_step
def claim_slot(keys: Array, key: int) -> tuple[int, bool]:
    """The slot of `key` in a zeroed hash table, and whether this call was the first to ask."""
    slot = hash_slot(key, len(keys))
    while True:
        held = cuda.atomic.cas(keys, slot, np.uint32(0), np.uint32(key + 1))
        if held == 0 or held == key + 1:
            return slot, held == 0
        slot = (slot + 1) & (len(keys) - 1)


@kernel
def _matrices(images: Array, mask: Array, offsets: Array, symmetric: bool, out: Array) -> None:
    """A thread goes down part of a column, and adds runs of equal pairs at once."""
    count, height, width = images.shape
    runs = (height + _ROWS_TO_A_THREAD - 1) // _ROWS_TO_A_THREAD
    for task in range(cuda.grid(1), count * len(offsets) * runs * width, cuda.gridsize(1)):
        matrix, column, top = (
            task // (runs * width),
            task % width,
            task // width % runs * _ROWS_TO_A_THREAD,
        )
        index, which = matrix // len(offsets), matrix % len(offsets)
        last, length, own_mask = (-1, -1), 0, mask[index if len(mask) > 1 else 0]
        for row in range(top, top + _ROWS_TO_A_THREAD + 1):
            pair = (-1, -1)
            if row < top + _ROWS_TO_A_THREAD:
                pair = pair_at(images[index], own_mask, 0, row, column, offsets[which])
            if pair != last:
                if last[0] >= 0:
                    cuda.atomic.add(out, (index, which, last[0], last[1]), length)
                    if symmetric:
                        cuda.atomic.add(out, (index, which, last[1], last[0]), length)
                last, length = pair, 0
            length += 1


def matrices(
    images: Array, mask: Array | None, offsets: Array, symmetric: bool, out: Array
) -> None:
    blocks = min(1 << 16, -(-images.size * len(offsets) // (_ROWS_TO_A_THREAD * _SMALL_BLOCK)))
    arguments = (images, flags_of(mask), cupy.asarray(offsets), symmetric, out)
    launch(_matrices, blocks, _SMALL_BLOCK, *arguments)


@device_step
def _find_range(image: Array, mask: Array, label: int, found: Array) -> None:
    low, high = 1 << 16, -1
    for row in range(cuda.threadIdx.x // WARP, len(image), cuda.blockDim.x // WARP):
        for column in range(cuda.threadIdx.x % WARP, image.shape[1], WARP):
            level = pair_at(image, mask, label, row, column, (0, 0))[0]
            low, high = min(low, level) if level >= 0 else low, max(high, level)
    low, high = warp_min(low), warp_max(high)
    if cuda.threadIdx.x % WARP == 0:
        cuda.atomic.min(found, _LOW, low)
        cuda.atomic.max(found, _HIGH, high)


@device_step
def _count(
    image: Array, mask: Array, label: int, offset: tuple[int, int], low: int, span: int,
    cells: Array, table: Array, found: Array,
) -> None:  # fmt: skip
    last = 0
    for row in range(cuda.threadIdx.x // WARP, len(image), cuda.blockDim.x // WARP):
        for column in range(cuda.threadIdx.x % WARP, image.shape[1], WARP):
            a, b = pair_at(image, mask, label, row, column, offset)
            key = abs(a - b) * span + min(a, b) - low
            if a >= 0 and key < _SHARED_CELLS:
                cuda.atomic.add(cells, key, 1)
                last = max(last, key)
            elif a >= 0:
                slot, is_new = claim_slot(table[_KEYS], key)
                cuda.atomic.add(table, (_PAIRS, slot), 1)
                if is_new:
                    table[_USED, cuda.atomic.add(found, _HASHED, 1)] = slot
    last = warp_max(last)
    if cuda.threadIdx.x % WARP == 0:
        cuda.atomic.max(found, _LAST_SHARED, last)


@device_step
def _take_cells(
    cells: Array, table: Array, found: Array, span: int, counts: Array, own: Array
) -> None:
    """Spread the cells over `counts`, of s, d and levels, and add up those that need no more."""
    shared = found[_LAST_SHARED] + 1
    for at in range(cuda.threadIdx.x, shared + found[_HASHED], cuda.blockDim.x):
        if at < shared:
            key, pairs = signed(at), signed(take(cells, at))
        else:
            slot = table[_USED, at - shared]
            key, pairs = signed(take(table[_KEYS], slot)) - 1, signed(take(table[_PAIRS], slot))
        if pairs:
            d, lesser = key // span, key % span
            for place in (2 * lesser + d, 2 * span + d, 3 * span + lesser, 3 * span + lesser + d):
                cuda.atomic.add(counts, place, pairs)
            own[f.PAIRS] += pairs
            own[f.CENTRE] += pairs * (2 * lesser + d)
            own[f.SQUARES] += 2.0 * f.cell_factor(d) * pairs * pairs
            own[f.LARGEST] = max(own[f.LARGEST], f.cell_factor(d) * pairs)
            own[f.JOINT_LOGS] += f.n_log_n(float(pairs))


@device_step
def _take_counts(counts: Array, span: int, centre: int, levels: int, own: Array) -> None:
    for at in range(cuda.threadIdx.x, 4 * span, cuda.blockDim.x):
        pairs = float(take(counts, at))
        if pairs == 0.0:
            continue
        logs = f.n_log_n(pairs)
        if at < 2 * span:
            own[f.SUM_LOGS] += logs
            for power in range(4):
                pairs *= at - centre
                own[f.S1 + power] += pairs
        elif at < 3 * span:
            own[f.DIFFERENCE_LOGS] += logs
            terms = f.difference_terms(float(at - 2 * span), float(levels))
            for which in range(len(terms)):
                own[f.D1 + which] += pairs * terms[which]
        else:
            own[f.LEVEL_LOGS] += logs


@device_step
def _combine(own: Array, first: int, stop: int, partial: Array, sums: Array) -> None:
    """Combine every thread's ``own[first:stop]`` in `sums`."""
    for which in range(first, stop):
        value = warp_max(own[which]) if which == f.LARGEST else warp_sum(own[which])
        if cuda.threadIdx.x % WARP == 0:
            partial[cuda.threadIdx.x // WARP, which] = value
    cuda.syncthreads()
    which = cuda.threadIdx.x
    if first <= which < stop:
        value = 0.0
        for warp in range(cuda.blockDim.x // WARP):
            value = (
                max(value, partial[warp, which])
                if which == f.LARGEST
                else value + partial[warp, which]
            )
        sums[which] = value
    cuda.syncthreads()


@kernel
def _features(
    images: Array, mask: Array, regions: Array, offsets: Array, levels: int, chosen: Array,
    tables: Array, counts: Array, out: Array,
) -> None:  # fmt: skip
    cells = cuda.shared.array(_SHARED_CELLS, np.int32)
    found = cuda.shared.array(4, np.int32)
    partial = cuda.shared.array((WARP, _SUMS), np.float64)
    sums = cuda.shared.array(_SUMS, np.float64)
    own = cuda.local.array(_SUMS, np.float64)
    block, groups = cuda.blockIdx.x, out.shape[1]
    if block >= len(tables):
        return
    for at in range(cuda.threadIdx.x, _SHARED_CELLS, cuda.blockDim.x):
        cells[at] = 0
    for task in range(block, len(out) * groups, len(tables)):
        index, group = task // groups, task % groups
        source, label, top, left, height, width = index, 0, 0, 0, images.shape[1], images.shape[2]
        if len(regions):
            source, label, top, left = 0, regions[index, 0], regions[index, 1], regions[index, 2]
            height, width = regions[index, 3], regions[index, 4]
        image = images[source, top : top + height, left : left + width]
        inside = mask[source if len(mask) > 1 else 0, top : top + height, left : left + width]
        if cuda.threadIdx.x == 0:
            found[_LOW], found[_HIGH], found[_LAST_SHARED], found[_HASHED] = levels - 1, 0, 0, 0
        cuda.syncthreads()
        _find_range(image, inside, label, found)
        cuda.syncthreads()
        low, span = signed(found[_LOW]), max(1, found[_HIGH] - found[_LOW] + 1)
        for which in range(group * len(offsets) // groups, (group + 1) * len(offsets) // groups):
            offset = offsets[which, 0], offsets[which, 1]
            _count(image, inside, label, offset, low, span, cells, tables[block], found)
        cuda.syncthreads()

        for which in range(_SUMS):
            own[which] = 0.0
        _take_cells(cells, tables[block], found, span, counts[block], own)
        _combine(own, 0, f.S1, partial, sums)
        centre = int(sums[f.CENTRE] / max(sums[f.PAIRS], 1.0) + 0.5)
        _take_counts(counts[block], span, centre, levels, own)
        _combine(own, f.S1, _SUMS, partial, sums)
        if cuda.threadIdx.x == 0:
            sums[f.CENTRE] = 2 * low + centre
            values = f.features(sums)
            for column in range(len(chosen)):
                out[index, group, column] = values[chosen[column]] if sums[f.PAIRS] else np.nan


def features(
    images: Array, mask: Array | None, regions: Array | None, offsets: Array, levels: int,
    chosen: Array, needs: int, out: Array,
) -> None:  # fmt: skip
    """Counting dominates on the GPU, so every sum is collected whatever `needs` says."""
    pixels = images[0].size if regions is None else int((regions[:, 3] * regions[:, 4]).max())
    slots = slots_for(min(pixels * len(offsets) // out.shape[1], levels * (levels + 1) // 2))
    room = max(1, SCRATCH_WORDS // (3 * slots + 4 * levels))
    blocks = min(len(out) * out.shape[1], MOST_BLOCKS, room)
    launch(
        _features, blocks, _LARGE_BLOCK if pixels >= _LARGE_FROM_PIXELS else _SMALL_BLOCK,
        images, flags_of(mask), cupy.asarray(np.empty((0, 5), int) if regions is None else regions),
        cupy.asarray(offsets), levels, cupy.asarray(chosen),
        cupy.zeros((blocks, 3, slots), np.uint32), cupy.zeros((blocks, 4 * levels), np.uint32), out,
    )  # fmt: skip
