"""Seeded damage to a file's bytes."""

import numpy as np

_TOKENS = (b"\xff", b"\0", b"-", b"9" * 30, b"nan", b"1e999", b" ", b"\n", b'"', b",", b"#", b"<")


def mutations(data, count, *, within=None, seed=0):
    """Copies with bytes changed, dropped, repeated, added or cut off, in the first `within`."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        damaged = bytearray(data)
        for _ in range(rng.integers(1, 4)):
            at = int(rng.integers(min(within or len(data), len(damaged)) + 1))
            stop = at + int(rng.integers(1, 12))
            match rng.integers(8):
                case 0:
                    del damaged[at:]
                case 1:
                    del damaged[at:stop]
                case 2:
                    damaged[at:at] = damaged[at:stop]
                case 3 | 4:
                    damaged[at : at + rng.integers(2)] = _TOKENS[rng.integers(len(_TOKENS))]
                case _:
                    damaged[at : at + 1] = rng.bytes(1)
        yield bytes(damaged)
