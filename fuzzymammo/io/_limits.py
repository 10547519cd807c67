"""What the readers of films refuse."""

MOST_PIXELS = 200_000_000


class Unsuitable(ValueError):
    """The file is not one grey film, and the message says why."""


def check_size(height: int, width: int) -> None:
    if height * width > MOST_PIXELS:
        raise Unsuitable(
            f"its header claims {height:,} x {width:,} pixels, "
            f"over the limit of {MOST_PIXELS // 10**6} megapixels"
        )
