"""Named, aligned bookings in one temporary buffer."""

from typing import NamedTuple

ALIGNMENT = 128  # of each booking, from the buffer's start


class Booking(NamedTuple):
    offset: int
    nbytes: int


class Scratchpad:
    def __init__(self) -> None:
        self.bookings: dict[str, Booking] = {}
        self.size = 0

    def book(self, name: str, nbytes: int) -> int:
        """Returns the booking's offset."""
        assert name not in self.bookings, name
        offset = self.size + -self.size % ALIGNMENT
        self.bookings[name] = Booking(offset, nbytes)
        self.size = offset + nbytes
        return offset
