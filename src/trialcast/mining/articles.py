"""From an article to its examples: Algorithm 1 of EBM-Net."""

from collections import Counter
from collections.abc import Iterable

from trialcast.domain.articles import Article, Part, Sentence
from trialcast.domain.examples import Example
from trialcast.mining.comparatives import Comparison, Dropped, find_comparison
from trialcast.mining.giveaways import sounds_like_result
from trialcast.mining.masking import mask, reverse
from trialcast.text.numbers import p_values, significance

# Reading an enum's member is slow enough to matter once a sentence.
_BACKGROUND, _NOT_SIGNIFICANT = Dropped.BACKGROUND, Dropped.NOT_SIGNIFICANT
_IN_TABLE, _IN_BACKGROUND, _UNLABELLED = Part.TABLE, Part.BACKGROUND, Part.UNLABELLED


def mine_article(
    article: Article, *, strict: bool = False, dropped: Counter[str] | None = None
) -> list[Example]:
    """Every sentence becomes an example or is counted in `dropped` under its reason."""
    examples, reasons = mine_sentences(article.sentences, strict=strict)
    if dropped is not None:
        dropped.update(map(str, reasons))
    return examples


def mine_sentences(
    sentences: Iterable[Sentence], *, strict: bool = False
) -> tuple[list[Example], list[Dropped]]:
    background, comparisons, reasons = _read(sentences, strict)
    examples = []
    for text, comparison in comparisons.items():
        masked = mask(comparison)
        examples.append(Example(background, text, masked, reverse(masked), comparison.label))
    return examples, reasons


def background_of(article: Article) -> str:
    """The part of the abstract that could have been written before the trial."""
    return _read((sentence for sentence in article.sentences if sentence.part.in_abstract), False)[
        0
    ]


def _read(
    sentences: Iterable[Sentence], strict: bool
) -> tuple[str, dict[str, Comparison], list[Dropped]]:
    """The background, the comparison of each sentence that has one, and the others' reasons."""
    background: list[str] = []
    comparisons: dict[str, Comparison] = {}
    reasons: list[Dropped] = []
    results_began = False
    for sentence in sentences:
        text, part = sentence.text, sentence.part
        found: Comparison | Dropped = _BACKGROUND
        if part is _IN_TABLE:
            found = Dropped.TABLE_ROW
        elif results_began:
            found = find_comparison(text, strict=strict)
        elif part is _IN_BACKGROUND:
            # Some abstracts run on into their results under the last heading.
            if not strict and p_values(text) and _states_tested_result(text):
                results_began, found = True, find_comparison(text)
        elif part is _UNLABELLED:
            read = find_comparison(text, strict=strict)
            if isinstance(read, Comparison) or read is _NOT_SIGNIFICANT or sounds_like_result(text):
                results_began, found = True, read
        else:
            results_began, found = part is Part.RESULTS, find_comparison(text, strict=strict)

        if not isinstance(found, Comparison):
            reasons.append(found)
            if found is _BACKGROUND:
                background.append(text)
        elif text in comparisons:
            reasons.append(Dropped.REPEATED)
        else:
            comparisons[text] = found
    return " ".join(background), comparisons, reasons


def _states_tested_result(text: str) -> bool:
    return bool(significance(text)) and sounds_like_result(text)
