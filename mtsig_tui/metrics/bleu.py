"""BLEU, with sacreBLEU's tokenizers and exactly its counts."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import chain, compress
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.data.model import StoredResults
from mtsig_tui.data.scores import Signature
from mtsig_tui.downloads import announced
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.metrics import registry
from mtsig_tui.metrics.base import Setup, TextMetric, reference_shape, signature_of
from mtsig_tui.metrics.languages import KOREAN, default_tokenizer
from mtsig_tui.metrics.ngrams import (
    Lexicon,
    NgramBlock,
    Tokens,
    Vocabulary,
    characters,
    count_matches,
    ngram_totals,
)
from mtsig_tui.phrases import listed
from mtsig_tui.warning import Code, ResultWarning

if TYPE_CHECKING:  # Importing sacreBLEU takes as long as scoring two systems, so 13a does without.
    from sacrebleu import BLEU

Tokenizer = Callable[[str], str]
_MARKS = r"!-&(-,./:-@\[-`{-~"  # ASCII punctuation, except the apostrophe and the hyphen.
_PIECES = re.compile(rf"[{_MARKS}]|[^{_MARKS}]+")
_NEEDS_RULES = re.compile(r"[0-9][-.,]|[.,][0-9]|[&<]")
# A point or a comma between digits joins them, and a hyphen after a digit stands alone.
_NUMERIC_PIECES = re.compile(rf"(?:[^-{_MARKS}]|(?<=[0-9])[.,](?=[0-9])|(?<![0-9])-)+|.")
_QUIRKS = re.compile(r"[.,]{2}[0-9]|<skipped>|&[lg]t;|&amp;[lg]t;")
_MARKED_WORD = re.compile(rf"(?<!\S)\S*?[-{_MARKS}]\S*")


def split_13a(word: str, tokenize: Tokenizer) -> Sequence[str]:
    """Return the 13a tokens of one word. Rare cases go to `tokenize`, sacreBLEU's 13a tokenizer.

    Tokenising word by word is exact, as no rule of 13a crosses white space except at a line break.
    """
    if word.isalnum():
        return (word,)
    if not _NEEDS_RULES.search(word):
        return _PIECES.findall(word)
    if _QUIRKS.search(word):
        return tokenize(word).split()
    return _NUMERIC_PIECES.findall(word.replace("&quot;", '"').replace("&amp;", "&"))


def tokenize_zh(text: str) -> str:
    """Return the text with spaces between the tokens that sacreBLEU's zh tokenizer would give."""
    spaced = text.strip().translate(_SPACED)

    def split(word: re.Match[str]) -> str:
        # The rules for . and , look at the next character on each side, if there is one.
        return _western_rules()(spaced[max(word.start() - 1, 0) : word.end() + 1])

    return _MARKED_WORD.sub(split, spaced)


@cache
def _western_rules() -> Tokenizer:
    from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

    rules: Tokenizer = TokenizerRegexp()  # type: ignore[no-untyped-call]
    return rules


class _Spaced(dict[int, str]):
    """A table for `str.translate` that puts spaces around each Chinese character."""

    def __missing__(self, point: int) -> str:
        from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

        character = chr(point)
        self[point] = f" {character} " if TokenizerZh._is_chinese_char(character) else character
        return self[point]


_SPACED = _Spaced()


_ORDERS = 4
_COMMON_WORDS = 50_000
_PACKAGES = {"ja-mecab": "sacrebleu[ja]", "ko-mecab": "sacrebleu[ko]"}


class Bleu(TextMetric):
    """Corpus BLEU.

    A row holds the output's length, the closest reference's length, the matches of each order, the
    output's n-grams of each order, and 1.
    """

    width = 2 + 2 * _ORDERS + 1

    def __init__(self, tokenizer: str, lowercase: bool, reference_counts: frozenset[int]) -> None:
        signature = signature_of(reference_counts, lowercase, "eff:no|tok:13a|smooth:exp")
        if tokenizer != "13a":
            signature = str(_load(tokenizer, lowercase, reference_counts).get_signature())
        self.info = registry.described(registry.BLEU, signature=Signature(signature, tokenizer))
        self.tokenizer = tokenizer
        self.arguments = tokenizer, lowercase, reference_counts
        sacrebleu_tokenizer = partial(_tokenize_as, (tokenizer, lowercase, reference_counts))
        self._tokenize: Tokenizer = tokenize_zh if tokenizer == "zh" else sacrebleu_tokenizer
        self._split_13a = partial(split_13a, tokenize=self._tokenize)
        self._split_common = lru_cache(_COMMON_WORDS)(self._split_13a)
        self._lowercase = lowercase
        self._lexicon = Lexicon(self._split_13a)

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        tokenizer = setup.tokenize or default_tokenizer(setup.script)
        return cls(tokenizer, setup.lowercase, setup.reference_counts)

    def count(self, block: NgramBlock) -> Iterator[Floats]:
        matches = count_matches(block, self._tokens(block), _ORDERS, pool_references=True)
        lengths, candidates = matches.output_lengths, matches.reference_lengths
        # The closest reference length counts; the half makes the shorter one win a tie.
        distances = np.abs(candidates - lengths[:, None]) + 0.5 * (candidates > lengths[:, None])
        closest = np.where(block.has_reference, distances, np.inf).argmin(axis=1)
        columns = [
            lengths,
            candidates[np.arange(len(lengths)), closest],
            matches.matched[:, 0],
            ngram_totals(lengths, _ORDERS),
            np.ones(len(lengths)),
        ]
        yield np.column_stack(columns)

    def formula(self, sums: Floats) -> Floats:
        log_precisions = np.zeros(sums.shape[:-1])
        smoothing = np.ones(sums.shape[:-1])
        for order in range(_ORDERS):
            matched, total = sums[..., 2 + order], sums[..., 2 + _ORDERS + order]
            # The first order without a match gets half a match, the second a quarter, and so on.
            smoothing = np.where(matched > 0, smoothing, smoothing / 2)
            credit = np.where(matched > 0, matched, smoothing)
            log_precisions += np.log(100 * credit / np.maximum(total, 1))
        has_match = sums[..., 2] > 0
        has_every_order = sums[..., 1 + 2 * _ORDERS] > 0
        scores = np.exp(log_brevity_penalty(sums) + log_precisions / _ORDERS)
        return np.where(has_match & has_every_order, scores, 0.0)

    def why_differs(self, setup: Setup, stored: StoredResults) -> str:
        stored_tokenizer = stored.tokenize or "13a"
        if stored_tokenizer != self.tokenizer:
            return f"it tokenised with {stored_tokenizer}, not {self.tokenizer}"
        return super().why_differs(setup, stored)

    def warnings(self, setup: Setup, totals: Floats) -> Iterator[ResultWarning]:
        if self.tokenizer != "13a":
            why = "as asked" if setup.tokenize else f"as the references are {setup.script}"
            yield Code.TOKENIZER.saying(
                f"BLEU uses the {self.tokenizer} tokenizer, {why}. Compare it only with BLEU of "
                "the same signature; ",
                Option("tokenize"),
                " changes it.",
            )
        elif setup.script == KOREAN and not setup.tokenize:
            yield Code.TOKENIZER.saying(
                "BLEU uses the 13a tokenizer, but papers on Korean use ko-mecab: pip install "
                "'sacrebleu[ko]', then add ",
                Option("tokenize", "ko-mecab"),
                ".",
            ).graded(is_serious=True)
        lacks_an_order = (totals[:, 2] > 0) & (totals[:, 1 + 2 * _ORDERS] == 0)
        if labels := listed(compress(setup.pairing.labels, lacks_an_order)):
            yield Code.SHORT_TEXTS.saying(
                f"BLEU is 0 for {labels}, because BLEU needs at least one output of four words or "
                "more. Use chrF or exact match for such short texts."
            )

    def close(self) -> None:
        self._lexicon.clear()

    def words(self, text: str) -> list[str]:
        """Return the tokens that BLEU counts in a text."""
        if self._lowercase:
            text = text.lower()
        if self.tokenizer == "13a" and "\n" not in text:
            return list(chain.from_iterable(map(self._split_common, text.split())))
        tokens: str = self._tokenize(text.rstrip())
        return tokens.split()

    def _tokens(self, block: NgramBlock) -> Tokens:
        if self.tokenizer == "char":
            return characters(block.words)
        if self.tokenizer == "13a" and not any("\n" in text for text in block.texts):
            return block.tokens(self._lexicon)
        return Vocabulary().encode(self._tokenize(text.rstrip()).split() for text in block.texts)


class SpBleu(Bleu):
    """BLEU on the SentencePiece tokens of FLORES-200, which are used for every language."""

    def __init__(self, tokenizer: str, lowercase: bool, reference_counts: frozenset[int]) -> None:
        super().__init__(tokenizer, lowercase, reference_counts)
        self.info = registry.described(registry.SP_BLEU, signature=self.info.signature)

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        return cls("flores200", setup.lowercase, setup.reference_counts)

    def warnings(self, setup: Setup, totals: Floats) -> Iterator[ResultWarning]:
        bleu_warnings = super().warnings(setup, totals)
        return (warning for warning in bleu_warnings if warning.code != Code.TOKENIZER)


def length_ratio(sums: Floats) -> Floats:
    return ratio(sums[..., 0], sums[..., 1])


def log_brevity_penalty(sums: Floats) -> Floats:
    penalty: Floats = np.minimum(1 - sums[..., 1] / np.maximum(sums[..., 0], 1), 0)
    return penalty


def _tokenize_as(settings: tuple[str, bool, frozenset[int]], text: str) -> str:
    return str(_load(*settings).tokenizer(text))


@lru_cache(maxsize=8)  # sacreBLEU's own caches keep every tokenizer that was ever used.
def _load(tokenizer: str, lowercase: bool, reference_counts: frozenset[int]) -> "BLEU":
    """Return sacreBLEU's BLEU with these settings, downloading the tokenizer's model if needed."""
    from sacrebleu import BLEU

    if tokenizer not in BLEU.TOKENIZERS:
        raise InputError(
            f"unknown tokenizer {tokenizer!r}; choose from {', '.join(BLEU.TOKENIZERS)}"
        )
    shape = reference_shape(reference_counts)
    command = f"echo a > a.txt; sacrebleu a.txt -i a.txt -tok {tokenizer}"
    try:
        if tokenizer in _PACKAGES:
            return BLEU(lowercase, tokenize=tokenizer, references=shape)
        with announced(f"the {tokenizer} tokenizer", command, partial(_model_files, tokenizer)):
            return BLEU(lowercase, tokenize=tokenizer, references=shape)
    except (ImportError, RuntimeError):  # The MeCab tokenizers raise RuntimeError.
        package = _PACKAGES.get(tokenizer, "sentencepiece")
        raise InputError(
            f"the {tokenizer} tokenizer needs another package: pip install '{package}'"
        ) from None


def _model_files(tokenizer: str) -> list[Path]:
    """Return the path of the model that sacreBLEU downloads for a tokenizer, if it needs one."""
    from sacrebleu.tokenizers.tokenizer_spm import SPM_MODELS
    from sacrebleu.utils import SACREBLEU_DIR

    url = SPM_MODELS.get(tokenizer, {}).get("url")
    return [Path(SACREBLEU_DIR, "models", url.rpartition("/")[2])] if url else []
