"""Pictures of segmented films."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from fuzzymammo_kernels.runtime.compile import Array

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {"breast": (0, 158, 115), "muscle": (86, 180, 233), "dense": (230, 159, 0)}
_OVERLAY_SIDE, TILE_SIDE, _TILES_ACROSS = 1024, 200, 10


def stretched(image: Array) -> Image.Image:
    """The film in 8 bits, from its darkest pixel to its brightest."""
    low = np.float64(image.min())
    scale = 255 / (image.max() - low or 1)
    return Image.fromarray(((image - low) * scale).astype(np.uint8))


def overlay(film: Image.Image, masks: dict[str, Array], side: int = _OVERLAY_SIDE) -> Image.Image:
    """The film, at most `side` pixels long, with the outline of each mask named in `COLOURS`."""
    picture = film.copy()
    picture.thumbnail((side, side))
    pixels = np.array(picture.convert("RGB"))
    for name, mask in masks.items():
        small = np.asarray(Image.fromarray(mask).resize(picture.size, Image.Resampling.NEAREST))
        inner = ndimage.binary_erosion(small, iterations=1 + max(picture.size) // 600)
        pixels[small & ~inner] = COLOURS[name]
    return Image.fromarray(pixels)


def contact_sheet(tiles: Sequence[tuple[str, Image.Image]]) -> Image.Image:
    """Captioned overlays of `TILE_SIDE`, in rows."""
    across, pitch = min(len(tiles), _TILES_ACROSS), TILE_SIDE + 14
    sheet = Image.new("RGB", (across * TILE_SIDE, -(-len(tiles) // across) * pitch))
    for at, (caption, tile) in enumerate(tiles):
        left, top = at % across * TILE_SIDE, at // across * pitch
        sheet.paste(tile, (left + (TILE_SIDE - tile.width) // 2, top))
        ImageDraw.Draw(sheet).text((left + 4, top + TILE_SIDE), " ".join(caption.split())[-32:])
    return sheet
