"""The articles that no training may see."""

from pathlib import Path

from trialcast.domain.articles import ArticleIds
from trialcast_training.labelled import open_labelled_data


def held_out_ids(data_folder: Path) -> list[ArticleIds]:
    return open_labelled_data(data_folder).held_out_ids()
