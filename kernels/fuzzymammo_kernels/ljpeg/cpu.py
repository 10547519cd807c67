"""Decodes one scan of one component. Any bytes are safe to pass."""

import numpy as np

from ..runtime.compile import Array, routine, serial, signed, step, unsigned

PADDING = 8  # Bytes that must follow a scan, since bits are fetched a word at a time.
NO_SUCH_CODE = -1

_PEEK = 11  # Codes of up to this many bits are found by one look in a table that stays in L1.
_PER_FETCH, _MOST_QUICK_BITS = 3, 18  # A fetch leaves 56 bits: enough for three quick pixels.


@serial
def unstuff(scan: Array) -> tuple[int, int]:
    """Drop, in place, the 0 that follows each FF, as far as the first marker.

    Returns the bytes kept, and where the marker starts (the scan's length if it has none).
    """
    at = kept = 0
    while at < len(scan) - 1:
        byte = scan[unsigned(at)]
        if byte == 0xFF:
            if scan[unsigned(at + 1)] != 0:
                return kept, at
            at += 1
        scan[unsigned(kept)] = byte
        at, kept = at + 1, kept + 1
    return kept, len(scan)


def code_tables(counts: bytes, sizes: bytes) -> tuple[Array, Array]:
    """Tables of `size << 8 | bits` for the next 11 and 16 bits of a scan, 0 where none fits.

    A pixel takes `bits` in all: its code, then `size` bits of difference (none for size 16).
    `counts` and `sizes` must describe a valid Huffman code, as in a DHT segment.
    """
    lengths = np.repeat(np.arange(1, 17), list(counts))
    size = np.array(list(sizes), int)
    bits = lengths + size % 16
    entries, spans = size << 8 | bits, 1 << (16 - lengths)
    is_quick = (lengths <= _PEEK) & (bits <= _MOST_QUICK_BITS) & (size < 16)
    tables = np.zeros((2, 2**16), np.uint16)
    tables[:, : spans.sum()] = np.repeat([entries * is_quick, entries], spans, axis=1)
    return tables[0, :: 2 ** (16 - _PEEK)].copy(), tables[1]


@step
def _fetch(scan: Array, at: int, word: int, held: int) -> tuple[int, int, int]:
    """Top `word` up to at least 56 bits, with no branch. Past the end it rereads the padding."""
    start, fresh = min(unsigned(at), unsigned(len(scan) - PADDING)), unsigned(0)
    for byte in range(8):  # LLVM makes this one load.
        fresh = fresh << unsigned(8) | unsigned(scan[start + unsigned(byte)])
    return at + ((63 - held) >> 3), word | fresh >> unsigned(held & 63), held | 56


@step
def _difference(word: int, bits: int, size: int) -> int:
    """The `size` bits that end at bit `bits`. Those that start with 0 stand for a negative."""
    ones = (1 << (size & 63)) - 1
    value = signed(word >> unsigned(-bits & 63)) & ones
    return value - ones if value <= ones >> 1 else value


@routine
def _read_row(
    scan: Array, quick: Array, full: Array, at: int, word: int, held: int, row: Array
) -> tuple[int, int, int]:
    """Fill `row` with differences. Returns the reader's new state, `at` negative on a bad code."""
    column = 0
    while column < len(row):
        at, word, held = _fetch(scan, at, word, held)
        if column + _PER_FETCH <= len(row):
            for _ in range(_PER_FETCH):
                entry = signed(quick[word >> unsigned(64 - _PEEK)])
                if entry == 0:
                    break
                bits = entry & 63
                row[unsigned(column)] = _difference(word, bits, entry >> 8)
                word, held, column = word << unsigned(bits), held - bits, column + 1
            else:
                continue
            at, word, held = _fetch(scan, at, word, held)
        entry = signed(full[word >> unsigned(48)])
        if entry == 0:
            return NO_SUCH_CODE, word, held
        bits, size = entry & 63, entry >> 8
        row[column] = 2**15 if size == 16 else _difference(word, bits, size)
        word, held, column = word << unsigned(bits), held - bits, column + 1
    return at, word, held


@step
def _predict(predictor: int, left: int, above: int, corner: int) -> int:
    if predictor == 1:
        return left
    if predictor == 2:
        return above
    if predictor == 3:
        return corner
    if predictor == 4:
        return left + above - corner
    if predictor == 5:
        return left + ((above - corner) >> 1)
    if predictor == 6:
        return above + ((left - corner) >> 1)
    return (left + above) >> 1


@routine
def _add_predictions(predictor: int, above: Array, row: Array) -> None:
    corner = signed(above[0])
    left = (signed(row[0]) + corner) & 0xFFFF
    row[0] = left
    for column in range(1, len(row)):
        over = signed(above[unsigned(column)])
        left = (signed(row[unsigned(column)]) + _predict(predictor, left, over, corner)) & 0xFFFF
        row[unsigned(column)], corner = left, over


@serial
def decode(scan: Array, quick: Array, full: Array, predictor: int, top: Array, out: Array) -> int:
    """Fill `out`, (H, W) uint16, from an unstuffed `scan` and its `PADDING`.

    `top` stands for the row above the first, to which PVRG applies the predictor like any other.
    Returns the bits read, which pass the scan's length if it is too short, or `NO_SUCH_CODE`.
    """
    at, word, held = 0, unsigned(0), 0
    for row in range(len(out)):
        at, word, held = _read_row(scan, quick, full, at, word, held, out[row])
        if at == NO_SUCH_CODE:
            return NO_SUCH_CODE
        if at > len(scan):
            break
        _add_predictions(predictor, out[row - 1] if row else top, out[row])
    return 8 * at - held


@serial
def translate(pixels: Array, table: Array) -> None:
    """``pixels[:] = table[pixels]`` for flat uint16 pixels, without NumPy's 64-bit copy of them."""
    for at in range(len(pixels)):
        pixels[at] = table[pixels[at]]
