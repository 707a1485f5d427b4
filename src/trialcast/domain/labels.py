"""The three results, and the 34 fine labels of EBM-Net that map onto them."""

from enum import StrEnum


class Direction(StrEnum):
    """The outcome in the first arm, relative to the second."""

    LOWER = "lower"
    NO_DIFFERENCE = "no_difference"
    HIGHER = "higher"

    @property
    def opposite(self) -> "Direction":
        return DIRECTIONS[2 - DIRECTIONS.index(self)]


# The column order of every probability table: reversing it swaps the arms.
DIRECTIONS = tuple(Direction)

# Where several labels share an antonym, the first is that antonym's own.
_HIGHER_AND_LOWER = (
    ("HIGHER", "LOWER"),
    ("GREATER", "SMALLER"),
    ("LARGER", "SMALLER"),
    ("BIGGER", "SMALLER"),
    ("MORE", "LESS"),
    ("MORE", "FEWER"),
    ("BETTER", "WORSE"),
    ("RICHER", "POORER"),
    ("LONGER", "SHORTER"),
    ("LATER", "EARLIER"),
    ("FASTER", "SLOWER"),
    ("OLDER", "YOUNGER"),
    ("WIDER", "NARROWER"),
    ("BROADER", "NARROWER"),
    ("STRONGER", "WEAKER"),
    ("DEEPER", "SHALLOWER"),
    ("COMMONER", "RARER"),
    ("FURTHER", "CLOSER"),
)

DIRECTION_OF: dict[str, Direction] = {
    **{higher: Direction.HIGHER for higher, _ in _HIGHER_AND_LOWER},
    **{lower: Direction.LOWER for _, lower in _HIGHER_AND_LOWER},
    "NODIFF": Direction.NO_DIFFERENCE,
    "SIMILAR": Direction.NO_DIFFERENCE,
}
ANTONYM_OF: dict[str, str] = {
    **dict(reversed(_HIGHER_AND_LOWER)),
    **{lower: higher for higher, lower in reversed(_HIGHER_AND_LOWER)},
    "NODIFF": "NODIFF",
    "SIMILAR": "SIMILAR",
}
LABELS = tuple(DIRECTION_OF)
