"""Writes synthetic LJPEG files and DDSM cases. It shares no code with the readers."""

import heapq
import struct
from pathlib import Path

import numba
import numpy as np

VIEWS = ("LEFT_CC", "LEFT_MLO", "RIGHT_CC", "RIGHT_MLO")


def counts(shape, bits=12, seed=0):
    """A drawn breast with grain, which compresses about as a scanned film does."""
    rng = np.random.default_rng(seed)
    y, x = (
        axis.astype(np.float32) for axis in np.ogrid[-1 : 1 : shape[0] * 1j, 0 : 1 : shape[1] * 1j]
    )
    thickness = np.sqrt(np.clip(1 - (x / rng.uniform(0.6, 0.9)) ** 2 - (y / 0.9) ** 2, 0, 1))
    tissue = np.sin(rng.uniform(10, 40) * x) * np.sin(rng.uniform(10, 40) * y)
    film = 0.15 + thickness * (0.55 + 0.1 * tissue) + 0.004 * rng.standard_normal(shape, np.float32)
    return (np.clip(film, 0, 1) * (2**bits - 1)).astype(np.uint16)


def _differences(pixels, predictor, precision):
    """As PVRG has it: the row above the first is mid-grey, and column 0 is predicted from above."""
    padded = np.pad(pixels.astype(np.int32), ((1, 0), (1, 0)), constant_values=2 ** (precision - 1))
    a, b, c = padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
    guess = {
        1: a.copy,
        2: b.copy,
        3: c.copy,
        4: lambda: a + b - c,
        5: lambda: a + (b - c) // 2,
        6: lambda: b + (a - c) // 2,
        7: lambda: (a + b) // 2,
    }[predictor]()
    guess[:, 0] = b[:, 0]
    return (pixels - guess).astype(np.int16).ravel()


def _code_lengths(frequencies):
    """Huffman's, with a spare code so that none is all ones, and a floor that keeps them short."""
    floor = frequencies.sum() // 1000
    heap = [(0, [17]), *((max(n, floor), [size]) for size, n in enumerate(frequencies) if n)]
    heapq.heapify(heap)
    lengths = np.zeros(18, int)
    while len(heap) > 1:
        (m, first), (n, second) = heapq.heappop(heap), heapq.heappop(heap)
        lengths[first + second] += 1
        heapq.heappush(heap, (m + n, first + second))
    return lengths[:17]


@numba.njit
def _pack(differences, sizes, codes, lengths, out):
    word = held = at = 0
    for index in range(len(sizes) + 1):
        if index < len(sizes):
            size, value = sizes[index], np.int64(differences[index])
            extra = size % 16
            bits = codes[size] << extra | (value - (value < 0)) & ((1 << extra) - 1)
            count = lengths[size] + extra
        else:
            count = -held % 8
            bits = (1 << count) - 1
        word, held = word << count | bits, held + count
        while held >= 8:
            held -= 8
            out[at] = word >> held & 255
            at += 1
    return at


def ljpeg(pixels, predictor=1, *, precision=16, swapped=False, lengths=None):
    """A file's bytes. `lengths` are those of the codes for differences of 0 to 16 bits."""
    pixels = pixels.reshape(pixels.shape[::-1]) if swapped else pixels
    differences = _differences(pixels, predictor, precision)
    sizes = np.frexp(differences.astype(np.float32))[1].astype(np.uint8)
    lengths = _code_lengths(np.bincount(sizes)) if lengths is None else np.array(lengths)
    order = [size for size in np.argsort(lengths, kind="stable").tolist() if lengths[size]]
    codes, taken = np.zeros(17, int), 0
    for size in order:
        codes[size] = taken >> (16 - lengths[size])
        taken += 1 << (16 - lengths[size])
    scan = np.empty(4 * len(sizes) + 1, np.uint8)
    scan = scan[: _pack(differences, sizes, codes, lengths, scan)].tobytes()
    segments = {
        0xC3: struct.pack(">BHH", precision, *pixels.shape) + b"\1\1\x11\0",
        0xC4: bytes([0, *np.bincount(lengths, minlength=17)[1:].tolist(), *order]),
        0xDA: bytes([1, 1, 0, predictor, 0, 0]),
    }
    header = b"".join(struct.pack(">BBH", 255, m, len(s) + 2) + s for m, s in segments.items())
    return b"\xff\xd8" + header + scan.replace(b"\xff", b"\xff\0") + b"\xff\xd9"


def box(top, left, height, width):
    """The chain around ``film[top : top + height, left : left + width]``."""
    steps = "2" * (width - 1) + "4" * (height - 1) + "6" * (width - 1) + "0" * (height - 1)
    return f"{left} {top} {' '.join(steps)} #"


def overlay(*lesions):
    """An OVERLAY file's text. A lesion is ("MASS" or "CALCIFICATION", pathology, chain)."""
    details = {
        "MASS": "SHAPE IRREGULAR MARGINS SPICULATED",
        "CALCIFICATION": "TYPE PLEOMORPHIC DISTRIBUTION CLUSTERED",
    }
    return f"TOTAL_ABNORMALITIES {len(lesions)}\n" + "".join(
        f"ABNORMALITY {number}\nLESION_TYPE {kind} {details[kind]}\nASSESSMENT 4\nSUBTLETY 3\n"
        f"PATHOLOGY {pathology}\nTOTAL_OUTLINES 1 \nBOUNDARY\n{chain}\n"
        for number, (kind, pathology, chain) in enumerate(lesions, 1)
    )


def write_case(
    root, number, films, *, shape=None, letter="B", digitizer="LUMISYS", density=2, overlays=None
):
    """Write a case under `root`, and return its folder.

    `films` maps views to pixels or, with their `shape`, to a file's bytes or a file to link to.
    `overlays` maps views to the text of their OVERLAY files.
    """
    folder, overlays = Path(root, f"case{number:04}"), overlays or {}
    folder.mkdir(parents=True)
    name = f"{letter}-{number:04}-1"
    lines = ["ics_version 1.0", f"filename {name}", "DATE_OF_STUDY 1 1 1995", "PATIENT_AGE", "FILM"]
    lines += ["FILM_TYPE REGULAR", f"DENSITY {density}", f"DIGITIZER {digitizer} 50", "SEQUENCE"]
    for view, film in films.items():
        file = folder / f"{name.replace('-', '_')}.{view}.LJPEG"
        if isinstance(film, Path):
            file.symlink_to(film)
        else:
            file.write_bytes(film if isinstance(film, bytes) else ljpeg(film))
        if view in overlays:
            file.with_suffix(".OVERLAY").write_text(overlays[view])
        height, width = shape or film.shape
        lines.append(
            f"{view} LINES {height} PIXELS_PER_LINE {width} "
            f"BITS_PER_PIXEL {16 if digitizer == 'DBA' else 12} RESOLUTION 50 "
            f"{'OVERLAY' if view in overlays else 'NON_OVERLAY'}"
        )
    (folder / f"{name}.ics").write_text("\n".join(lines) + "\n")
    return folder
