"""oneDNN's normalization flags."""

from enum import Flag


class Flags(Flag):
    NONE = 0
    GIVEN_STATS = 1
    SCALE = 2
    SHIFT = 4
    RELU = 8
    ADD_RELU = 16

    @classmethod
    def parse(cls, flags: "Flags | str") -> "Flags":
        """Takes flags, or oneDNN's letters such as "CHR"."""
        if isinstance(flags, cls):
            return flags
        if not isinstance(flags, str):
            raise TypeError(f"flags: got {flags!r}, expected Flags or letters such as 'CHR'.")
        parsed = cls.NONE
        for letter in flags:
            if letter not in LETTERS:
                known = ", ".join(f"{key} ({flag.name})" for key, flag in LETTERS.items())
                raise ValueError(f"flags: got the letter {letter!r}, expected any of {known}.")
            parsed |= LETTERS[letter]
        return parsed


LETTERS = {"G": Flags.GIVEN_STATS, "C": Flags.SCALE, "H": Flags.SHIFT, "R": Flags.RELU, "A": Flags.ADD_RELU}
