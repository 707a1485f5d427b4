"""The articles that no training may see."""

from pathlib import Path

from trialcast.domain.articles import ArticleIds
from trialcast.sources.evidence_inference import EvidenceInference


def held_out_ids(data_folder: Path) -> list[ArticleIds]:
    return EvidenceInference(data_folder).held_out_ids()
