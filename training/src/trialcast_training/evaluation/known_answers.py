"""Textbook proposals, which are what a new user tries first."""

import tomllib
from pathlib import Path

from trialcast.domain.labels import Direction
from trialcast.domain.proposals import REQUIRED_FIELDS, LabelledProposal, Proposal

# Designing the model never looked at the blind set, so its score is the one to trust.
QUESTION_SETS = ("known", "blind")


def known_answers(question_set: str) -> list[LabelledProposal]:
    """Every wording in both orders of the arms. `article` numbers the proposal."""
    path = Path(__file__).with_name(f"{question_set}_answers.toml")
    rows = tomllib.loads(path.read_text("utf-8"))["proposals"]
    asked = []
    for number, (result, population, *wordings) in enumerate(rows, 1):
        for wording in wordings:
            fields = dict(zip(REQUIRED_FIELDS, wording.split(" | "), strict=True))
            proposal = Proposal(population=population, **fields)
            asked += [
                LabelledProposal(proposal, Direction(result), str(number)),
                LabelledProposal(proposal.swapped(), Direction(result).opposite, str(number)),
            ]
    return asked
