"""Finding one pair at a time, on the CPU or the GPU."""

from typing import Any

from ..runtime.compile import Array, formula, signed, unsigned


@formula
def pair_at(
    image: Array, mask: Array, label: int, row: int, column: int, offset: Any
) -> tuple[int, int]:
    """The levels of the pair whose bounding box starts here, or -1 twice if there is none.

    The mask is empty, or non-zero inside, or, with a label above 0, equal to that label inside.
    """
    (height, width), down, across = image.shape, offset[0], offset[1]
    if not (0 <= row < height - abs(down) and 0 <= column < width - abs(across)):
        return -1, -1
    y, x = row + max(0, -down), column + max(0, -across)
    first, second = (unsigned(y), unsigned(x)), (unsigned(y + down), unsigned(x + across))
    if mask.size:
        own, other = mask[first], mask[second]
        if not (own == label and other == label if label else own != 0 and other != 0):
            return -1, -1
    return signed(image[first]), signed(image[second])


@formula
def hash_slot(key: int, slots: int) -> int:
    """Where to start looking for a 32-bit key among a power of two of slots."""
    return (key * 0x61C88647 >> 20 ^ key >> 16) & (slots - 1)


@formula
def slots_for(keys: int) -> int:
    slots = 64
    while slots < 2 * keys:
        slots *= 2
    return slots
