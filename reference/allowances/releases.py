"""The releases of OpenCV whose behaviour is on record."""

from functools import cache

RELEASES = ("4.14", "5.0", "5.1")  # oldest first
BEFORE_5 = RELEASES[:1]
BEFORE_5_1 = RELEASES[:2]
SINCE_5_1 = RELEASES[2:]


@cache
def nearest_known(version: str) -> str:
    """The newest known release that is not later than "major.minor", or else the oldest."""
    earlier = [release for release in RELEASES if _numbers(release) <= _numbers(version)]
    return earlier[-1] if earlier else RELEASES[0]


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
