"""Training a reader, and promoting it unless it is worse than the live one."""

import shutil
from pathlib import Path

from trialcast.inference.manifest import Manifest
from trialcast.inference.reader import Reader
from trialcast.stores.model_versions import READER_MODEL
from trialcast.stores.runs import RunState
from trialcast.wiring import Backends
from trialcast_training.labelled import open_labelled_data
from trialcast_training.reader.evaluation import headline_scores
from trialcast_training.reader.pipeline import train_reader
from trialcast_training.reader.recipe import ReaderRecipe
from trialcast_training.reader.reports import labelled_reports


def run_reader_training(
    backends: Backends, recipe: ReaderRecipe, data_folder: Path, *, promote: bool
) -> tuple[str, RunState, str]:
    """The new version, what became of it, and why."""
    open_labelled_data(data_folder)
    registry, work_folder = backends.registry, backends.settings.home / "training" / READER_MODEL
    folder = train_reader(recipe, data_folder, work_folder)
    score = Manifest.read(folder).scores["macro_f1"]
    version = registry.register(folder, READER_MODEL).version
    shutil.rmtree(work_folder)
    reason = f"validation macro-F1 {score:.1%}"
    if not promote:
        return version, RunState.KEPT, f"{reason}; promotion was not asked for"
    live = registry.live(READER_MODEL).version
    validation = labelled_reports(data_folder, "validation")
    live_score = headline_scores(Reader(registry.folder(live)), validation)["macro_f1"]
    reason += f", against {live_score:.1%} for {live}"
    if not score >= live_score:
        registry.refuse(version, f"worse than the live version: {reason}")
        return version, RunState.REFUSED, reason
    registry.promote(version)
    return version, RunState.PROMOTED, reason
