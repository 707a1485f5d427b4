"""The model card's scores on registry results, from a twin that has not learnt them.

The twin has the bundled network. Its word model and weights are fitted again, on the results of a
home's corpus that were public by `--until`, and it weighs only those as earlier trials. The scored
studies and the papers that name them are barred. Choose a date after the network's own last study,
which the model card gives, and score only later results. It takes ten minutes, and has no target.
"""

import argparse
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.installation import forget_settings
from trialcast.corpus.results.training import StoredResult
from trialcast.corpus.snapshot import Choice, delete_snapshot, take_snapshot
from trialcast.domain.citations import last_day
from trialcast.domain.labels import Direction
from trialcast.domain.manifest import BUNDLED_FORECASTER, Manifest
from trialcast.domain.proposals import LabelledProposal, Proposal
from trialcast.domain.reports import NCT, day_number
from trialcast.evidence.earlier.stored import earlier_trials_of_each
from trialcast.models.forecaster.forecaster import Forecaster
from trialcast.wiring import Backends
from trialcast_training.forecaster.pipeline import Run, fit_beside_network, stored_network
from trialcast_training.forecaster.pretraining import WithoutReports
from trialcast_training.held_out import held_out
from trialcast_training.labelled import labelled_proposals
from trialcast_training.metrics import answers_of, classes_of, estimates
from trialcast_training.recipe import Recipe

SCORES = "macro_f1", "log_loss", "auroc", "calibration_error"
SIZE_EDGES = 0, 50, 150, 400, 1000, np.inf


@dataclass(frozen=True)
class Until(WithoutReports):
    date: str = ""

    def results(self, after: int = 0) -> Iterator[StoredResult]:
        last = day_number(last_day(self.date))
        every = self.whole.results(after)
        return (one for one in every if day_number(last_day(one.result.published)) <= last)


def read_labelled(path: Path, until: str) -> list[LabelledProposal]:
    names, labelled = {one.name for one in fields(Proposal)}, []
    for row in map(json.loads, path.read_bytes().splitlines()):
        if last_day(row["posted"]) <= last_day(until):
            raise SystemExit(f"{row['nct_id']} was posted by {until}, so it cannot be scored")
        asked = Proposal(**{name: row[name] for name in names & row.keys()}, evidence_before=until)
        labelled.append(LabelledProposal(asked, Direction(row["label"]), row["nct_id"]))
    return labelled


def fit_twin(backends: Backends, data: Path, until: str, scored: set[str], folder: Path) -> None:
    barred = held_out(data)
    choice = Choice(barred.names | {NCT + one for one in scored}, barred.is_leaked_by)
    snapshot = take_snapshot(backends, (), None, choice)
    try:
        recipe = Recipe.model_validate(Manifest.read(BUNDLED_FORECASTER).recipe)
        splits = (labelled_proposals(data, split) for split in ("train", "validation"))
        run = Run(recipe, Until(snapshot, frozenset(), snapshot.id, date=until), *splits, folder)
        network, encoder = stored_network(BUNDLED_FORECASTER)
        # Renamed when whole: until then it holds the bundled word model, which has learnt more.
        partial = folder.with_name(f"{folder.name}.partial")
        shutil.copytree(BUNDLED_FORECASTER, partial, dirs_exist_ok=True)
        fit_beside_network(run, encoder, network.architecture, partial)
        partial.rename(folder)
    finally:
        delete_snapshot(backends, snapshot.id)


def report(backends: Backends, twin: Forecaster, labelled: Sequence[LabelledProposal]) -> None:
    truth, trials = classes_of(one.result for one in labelled), [one.article for one in labelled]
    steps = {
        "The wording alone": (False, {"sample_size": None, "phase": "", "outcome_kind": ""}),
        "With phase and outcome kind": (False, {"sample_size": None}),
        "With earlier trials": (True, {"sample_size": None}),
        "With no background": (True, {"background": ""}),
        "At the trial's size": (True, {}),
    }
    print(f"{len(labelled)} comparisons: {', '.join(SCORES)}, with 95% intervals by trial")
    for name, (pools, changes) in steps.items():
        asked = [replace(one.proposal, **changes) for one in labelled]
        earlier = earlier_trials_of_each(backends.database, asked) if pools else ()
        answers = answers_of(twin.forecast(asked, earlier=earlier))
        found = map(estimates(truth, answers, trials).get, SCORES)
        print(f"{name:28}", *(f"{one.value:.3f} ({one.low:.3f}-{one.high:.3f})" for one in found))
    sizes = np.array([one.sample_size or -1 for one in asked])
    for low, high in pairwise(SIZE_EDGES):
        if (rows := (low <= sizes) & (sizes < high)).any():
            said, found = answers.probabilities[rows, 1].mean(), (truth[rows] == 1).mean()
            print(f"From {low} people: {rows.sum()}; no difference {said:.0%}, found {found:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="an embedded home with the earlier results")
    parser.add_argument("labelled", type=Path, help="JSON Lines: a proposal, `posted` and `label`")
    parser.add_argument("twin", type=Path, help="its folder; if that exists, it is only scored")
    parser.add_argument("--data", type=Path, required=True, help="Evidence Inference's folder")
    parser.add_argument("--until", default="2013", metavar="DATE")
    parser.add_argument("--leave-out", type=Path, help="NCT numbers, one a line, to score apart")
    arguments = parser.parse_args()
    labelled = read_labelled(arguments.labelled, arguments.until)
    left_out = arguments.leave_out.read_text().split() if arguments.leave_out else ()
    forget_settings()
    os.environ["TRIALCAST_HOME"] = str(arguments.home)
    with Backends() as backends:
        if not arguments.twin.exists():
            scored = {one.article for one in labelled}
            fit_twin(backends, arguments.data, arguments.until, scored, arguments.twin)
        twin = Forecaster(arguments.twin)
        report(backends, twin, [one for one in labelled if one.article not in left_out])
        if left_out:
            report(backends, twin, labelled)


if __name__ == "__main__":
    main()
