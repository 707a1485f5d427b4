"""From an article to its examples: Algorithm 1 of EBM-Net."""

from collections import Counter
from collections.abc import Iterable, Iterator

from trialcast.domain.articles import Article, Part, Sentence
from trialcast.domain.comparatives import Comparison, Dropped, find_comparison
from trialcast.domain.examples import Example
from trialcast.domain.masking import mask, reverse
from trialcast.domain.statistics import significance, sounds_like_result


def mine_article(
    article: Article, *, strict: bool = False, dropped: Counter[str] | None = None
) -> list[Example]:
    """Every sentence becomes an example or is counted in `dropped` under its reason."""
    dropped = Counter() if dropped is None else dropped
    background: list[str] = []
    comparisons: dict[str, Comparison] = {}
    for sentence, found in _read(article.sentences, strict):
        if found is Dropped.BACKGROUND:
            background.append(sentence.text)
        if isinstance(found, Dropped):
            dropped[found.value] += 1
        elif sentence.text in comparisons:
            dropped[Dropped.REPEATED.value] += 1
        else:
            comparisons[sentence.text] = found
    shared_background = " ".join(background)
    examples = []
    for text, comparison in comparisons.items():
        masked = mask(comparison)
        examples.append(Example(shared_background, text, masked, reverse(masked), comparison.label))
    return examples


def background_of(article: Article) -> str:
    """The part of the abstract that could have been written before the trial."""
    abstract = (sentence for sentence in article.sentences if sentence.part.in_abstract)
    return " ".join(
        sentence.text for sentence, found in _read(abstract, False) if found is Dropped.BACKGROUND
    )


def _read(
    sentences: Iterable[Sentence], strict: bool
) -> Iterator[tuple[Sentence, Comparison | Dropped]]:
    results_began = False
    for sentence in sentences:
        if sentence.part is Part.TABLE:
            yield sentence, Dropped.TABLE_ROW
        elif sentence.part is Part.BACKGROUND and not results_began:
            # Some abstracts run on into their results under the last heading.
            results_began = not strict and _states_tested_result(sentence.text)
            yield sentence, find_comparison(sentence.text) if results_began else Dropped.BACKGROUND
        elif sentence.part is Part.UNLABELLED and not results_began:
            found = find_comparison(sentence.text, strict=strict)
            results_began = _ends_background(found) or sounds_like_result(sentence.text)
            yield sentence, found if results_began else Dropped.BACKGROUND
        else:
            results_began = results_began or sentence.part is Part.RESULTS
            yield sentence, find_comparison(sentence.text, strict=strict)


def _states_tested_result(text: str) -> bool:
    return bool(significance(text)) and sounds_like_result(text)


def _ends_background(found: Comparison | Dropped) -> bool:
    return isinstance(found, Comparison) or found is Dropped.NOT_SIGNIFICANT
