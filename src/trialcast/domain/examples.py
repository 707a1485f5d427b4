"""What the miner makes of a comparative sentence."""

from dataclasses import dataclass

from trialcast.domain.labels import ANTONYM_OF, DIRECTION_OF, Direction


@dataclass(frozen=True, slots=True)
class Example:
    background: str
    sentence: str
    masked: str
    reversed: str
    label: str

    @property
    def direction(self) -> Direction:
        return DIRECTION_OF[self.label]

    @property
    def reversed_label(self) -> str:
        return ANTONYM_OF[self.label]
