"""Forecasts from one model version: a prior, then earlier trials, then the trial's size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from tokenizers import Tokenizer

from trialcast.domain.advice import Counsel
from trialcast.domain.citations import last_day
from trialcast.domain.manifest import NETWORK_FILE, TOKENIZER_FILE, Manifest
from trialcast.domain.matches import EarlierTrials
from trialcast.domain.proposals import Forecast, Proposal, plainly_typed
from trialcast.errors import InputError
from trialcast.mining.reported_results import reported_result
from trialcast.models.batching import score_rows
from trialcast.models.calibration import OUTPUTS, Calibration, Floats, HitRates, mirrored
from trialcast.models.encoding import EncodedProposal, Encoder, Lengths, SpecialTokens
from trialcast.models.forecaster import format_1
from trialcast.models.forecaster.advice import informed
from trialcast.models.forecaster.answers import (
    SIZES_SHOWN,
    Steps,
    advised,
    answer,
    is_reversed,
    unadvised,
)
from trialcast.models.forecaster.facts import Facts, facts_of
from trialcast.models.forecaster.familiarity import FAMILIARITY_FILE, Familiarity
from trialcast.models.forecaster.learnt import Learnt
from trialcast.models.forecaster.modest_effects import with_modest_effects
from trialcast.models.forecaster.pooling import PoolingWeights, Seen
from trialcast.models.forecaster.power import power_at
from trialcast.models.forecaster.prior import WORD_OUTPUTS, Priors, PriorWeights, signals_of
from trialcast.models.forecaster.word_features import both_orders
from trialcast.models.forecaster.word_model import WORDS_FILE, WordModel
from trialcast.scoring.scorer import OnnxScorer, Scorer

_POWER_SHOWN = power_at(np.array(SIZES_SHOWN, dtype=float))


class ForecasterSettings(BaseModel):
    """The `settings` of a forecaster's manifest."""

    lengths: Lengths
    special_tokens: SpecialTokens
    prior: PriorWeights = PriorWeights()
    pooling: PoolingWeights = PoolingWeights()
    hit_rates: HitRates | None = None
    learnt_until: str = ""  # the date of the latest result that it learnt from
    calibration: Calibration | None = None  # format 1 has it in place of `prior`


@dataclass(frozen=True)
class Wordings:
    """All that the proposals' wording says, each with its arms in alphabetical order.

    Every later step sees that order alone, so a swap mirrors the answer on any hardware.
    """

    asked: Sequence[Proposal]
    proposals: Sequence[Proposal]
    encoded: Sequence[EncodedProposal]
    facts: Sequence[Facts]
    network: Floats  # [proposals, two orders, logits]
    words: Floats


class Forecaster:
    """Safe to share between threads."""

    def __init__(self, folder: Path, scorer: Scorer | None = None) -> None:
        self.manifest = manifest = Manifest.read(folder)
        if manifest.kind != "forecaster":
            raise InputError(f"{manifest.version} is a {manifest.kind}, not a forecaster")
        manifest.verify(folder)
        self.settings = ForecasterSettings.model_validate(manifest.settings)
        self._format_1 = self.settings.calibration
        self.learnt = Learnt.read(folder)
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._encoder = Encoder(tokenizer, self.settings.special_tokens, self.settings.lengths)
        self._words = None
        if WORDS_FILE in manifest.files:
            features = format_1.features(folder) if self._format_1 else both_orders
            self._words = WordModel.read(folder, features)
        has_check = FAMILIARITY_FILE in manifest.files
        self._familiarity = Familiarity.read(folder) if has_check else None
        self._scorer = scorer or OnnxScorer(folder / NETWORK_FILE)

    def forecast(
        self,
        proposals: Sequence[Proposal],
        timeout: float | None = None,
        earlier: Sequence[EarlierTrials] = (),
        counsel: Counsel | None = None,
    ) -> list[Forecast]:
        """`earlier` has each proposal's matches. Without it, the answers are the priors."""
        if not proposals:
            return []
        return self.answers(self.read(proposals, timeout, every_order=False), earlier, counsel)

    def read(
        self, asked: Sequence[Proposal], timeout: float | None = None, *, every_order: bool = True
    ) -> Wordings:
        """Without `every_order`, the network skips an order of the arms that would hardly count."""
        asked = [plainly_typed(one) for one in asked]
        proposals = [one.swapped() if is_reversed(one) else one for one in asked]
        encoded = [self._encoder.proposal(proposal) for proposal in proposals]
        facts = list(map(facts_of, proposals))
        silent = np.zeros((len(asked), 2, OUTPUTS if self._format_1 else len(WORD_OUTPUTS)))
        words = self._words.logits(proposals) if self._words else silent
        wanted = np.ones((len(asked), 2), dtype=bool)
        if not every_order and not self._format_1:
            wanted = self.settings.prior.likely_orders(words)
        rows = [row for one in encoded for row in self._encoder.both_orders(one)]
        network = np.zeros((len(asked), 2, OUTPUTS))
        network[wanted] = score_rows(
            self._scorer,
            list(compress(rows, wanted.flat)),
            self.settings.special_tokens.padding,
            timeout,
        )
        network[~wanted] = mirrored(network[:, ::-1][~wanted])
        return Wordings(asked, proposals, encoded, facts, network, words)

    def priors(self, read: Wordings) -> Priors:
        if self._format_1:
            return format_1.priors(self._format_1, read.network, read.words)
        signals = signals_of(read.proposals, read.facts, read.network, read.words)
        return self.settings.prior.priors(signals)

    def seen(self, asked: Sequence[Proposal], earlier: Sequence[EarlierTrials]) -> Seen:
        matches = [found.matches for found in earlier]
        seen = Seen.of(matches, lambda match: self.learnt.has_any(match.names))
        return seen.mirrored_where(np.array(list(map(is_reversed, asked))))

    def answers(
        self, read: Wordings, earlier: Sequence[EarlierTrials] = (), counsel: Counsel | None = None
    ) -> list[Forecast]:
        earlier, priors = earlier or [EarlierTrials()] * len(read.asked), self.priors(read)
        alone = self._answers(read, earlier, priors)
        if counsel is None:
            return alone
        combined = self._answers(read, earlier, informed(priors, read.asked, counsel))
        return [
            unadvised(without, opinion)
            if isinstance(opinion, str)
            else advised(forecast, without, opinion, counsel.weights)
            for forecast, without, opinion in zip(combined, alone, counsel.opinions, strict=True)
        ]

    def _answers(
        self, read: Wordings, earlier: Sequence[EarlierTrials], priors: Priors
    ) -> list[Forecast]:
        seen, pooling = self.seen(read.asked, earlier), self.settings.pooling
        beliefs = with_modest_effects(priors, seen).beliefs
        pooled = replace(priors, beliefs=pooling.updated(beliefs, seen))
        power = priors.power([one.sample_size for one in read.asked])
        before, after = priors.chances(power), pooled.chances(power)
        by_size = pooled.chances(_POWER_SHOWN[:, None]).swapaxes(0, 1)
        weights, as_new = pooling.weights(seen), pooling.weights(seen, as_new=True)
        forecasts = []
        for row, (asked, encoded) in enumerate(zip(read.asked, read.encoded, strict=True)):
            own = seen.proposal == row
            steps = Steps(
                prior=before[row],
                final=after[row],
                by_size=by_size[row],
                usual_size=float(priors.usual_sizes[row]),
                weights=weights[own],
                trials_weighed=float(as_new[own].sum()),
                arms_are_alike=encoded.intervention == encoded.comparator,
            )
            forecast = answer(asked, read.facts[row], steps, earlier[row], self.manifest.version)
            confidence = max(forecast.p_lower, forecast.p_no_difference, forecast.p_higher)
            hit_rate = rates.of(confidence) if (rates := self.settings.hit_rates) else None
            warnings = tuple(self._warnings(asked, encoded))
            forecasts.append(replace(forecast, hit_rate=hit_rate, warnings=warnings))
        return forecasts

    def _warnings(self, proposal: Proposal, encoded: EncodedProposal) -> Iterator[str]:
        other_arm = {"intervention": "comparator", "comparator": "intervention"}
        for field, count in encoded.tokens_read.items():
            named = other_arm.get(field, field) if is_reversed(proposal) else field
            yield (
                f"The {named} was truncated: the network read its first {count} tokens "
                f"(about {count * 2 // 3} words)."
            )
        if encoded.intervention == encoded.comparator:
            yield "The two arms are identical, as far as the model reads them."
        if sentence := reported_result(proposal.background):
            yield (
                f'The background seems to report results already ("{sentence[:80]}"). If they are '
                "this trial's own, the answer is not a forecast."
            )
        if self._familiarity and self._familiarity.is_unfamiliar(proposal, encoded.tokens):
            yield (
                "This text is unlike the English trial reports that the model was trained on, "
                "so the forecast may mean nothing."
            )
        if proposal.nct_id and self.learnt.has_any([f"nct:{proposal.nct_id}"]):
            yield (
                f"The model was trained on the results of {proposal.nct_id}, so its prior is no "
                "fair forecast of that trial."
            )
        until = self.settings.learnt_until or f"{self.manifest.created:%Y-%m-%d}"
        if (before := last_day(proposal.evidence_before)) and before < (last_day(until) or before):
            yield (
                f"Results after {proposal.evidence_before} are not pooled, but the model was "
                f"trained on results up to {until}, so its prior may reflect them."
            )
