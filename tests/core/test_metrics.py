"""The fast counts against sacreBLEU's own, entry by entry."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sacrebleu import BLEU, CHRF, TER

from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.errors import InputError
from mtsig_tui.metrics import counting, ngrams
from mtsig_tui.metrics.bleu import Bleu
from mtsig_tui.metrics.chrf import ChrF
from mtsig_tui.metrics.languages import default_tokenizer, special_script
from mtsig_tui.metrics.ter import Ter
from support.builders import column, entries

PIECES = [*"aAbß1.,-!?:;)('\" \t\n\u00a0\u2028\0é語İ²", "e\u0301", "&amp;", "<skipped>", " a", "😀"]
TEXT = st.one_of(st.lists(st.sampled_from(PIECES), max_size=24).map("".join), st.text(max_size=12))
SEGMENTS = st.lists(
    st.tuples(st.lists(TEXT.filter(str.strip), min_size=1, max_size=3).map(tuple), TEXT, TEXT),
    min_size=1,
    max_size=5,
)
ONE = frozenset({1})


def counts(metric, segments, lowercase=False):
    references, *outputs = zip(*segments, strict=True)
    return finish(counting.count_texts([metric], outputs, references, lowercase=lowercase))[0]


def assert_same_as(ours, theirs, segments, lowercase=False):
    found = counts(ours, segments, lowercase)
    references, *outputs = zip(*segments, strict=True)
    width = max(map(len, references))
    streams = list(zip(*((*own, *[None] * (width - len(own))) for own in references), strict=True))
    for rows, own in zip(found, outputs, strict=True):
        assert rows[:, :-1].tolist() == theirs._extract_corpus_statistics(own, streams)
        expected = theirs.corpus_score(own, streams).score
        assert ours.score(rows.sum(axis=0)) == pytest.approx(expected, abs=1e-9)


@given(SEGMENTS, st.sampled_from([0, 2]), st.booleans())
def test_chrf(segments, word_order, lowercase):
    theirs = CHRF(word_order=word_order, lowercase=lowercase)
    assert_same_as(ChrF(word_order, lowercase, ONE), theirs, segments, lowercase)


@pytest.mark.parametrize("tokenizer", ["13a", "intl", "zh", "char", "none"])
@given(SEGMENTS, st.booleans())
@example([(("a-\nb c. 1. 1,2 d, e) &quot;f",), 'ab c . 1. 1,2 d , e ) "f', "a- b ². ²,")], False)
def test_bleu(tokenizer, segments, lowercase):
    theirs = BLEU(tokenize=tokenizer, lowercase=lowercase)
    assert_same_as(Bleu(tokenizer, lowercase, ONE), theirs, segments, lowercase)


@given(st.lists(st.text(st.sampled_from("aé²1.,!?:;)-&"), min_size=1, max_size=4), min_size=1))
def test_13a_word_by_word_is_13a(words):
    text = " ".join(words)
    assert_same_as(Bleu("13a", False, ONE), BLEU(), [((text,), text, " ".join(text))])


@pytest.mark.parametrize(
    ("module", "limit"),
    [(ngrams, "_REFERENCE_CHARACTERS"), (ngrams, "_LARGEST_TABLE"), (counting, "_MOST_WORDS")],
)
def test_the_paths_that_only_large_inputs_take(monkeypatch, module, limit):
    monkeypatch.setattr(ngrams, "_REFERENCE_CHARACTERS", 500)
    monkeypatch.setattr(module, limit, 3)
    a, b = entries(0.2, 1), entries(0.5, 2)
    segments = [
        ((x["expected"],), x["predicted"], y["predicted"]) for x, y in zip(a, b, strict=True)
    ]
    assert_same_as(ChrF(2, False, ONE), CHRF(word_order=2), segments)
    assert_same_as(Bleu("13a", False, ONE), BLEU(), segments)


def test_a_segment_with_more_positions_than_16_bits_hold():
    rows = entries(0.3, count=1500)
    reference, output = (" ".join(column(rows, key)) for key in ("expected", "predicted"))
    assert len(reference.replace(" ", "")) > 2**16
    assert_same_as(ChrF(2, False, ONE), CHRF(word_order=2), [((reference,), output, "")])


@pytest.mark.parametrize("asian", [False, True])
def test_ter(asian):
    segments = [
        (("the cat sat down", "a cat sat"), "sat the cat down", ""),
        (("猫が座った。",), "猫は座る。", "猫が座った。"),
    ]
    assert_same_as(Ter(asian, ONE), TER(normalized=asian, asian_support=asian), segments)


def test_an_entry_without_a_reference_has_nothing_to_score():
    metric = ChrF(2, False, ONE)
    [rows] = counts(metric, [((), "lost"), (("kept",), "kept")])
    assert np.isnan(metric.score(rows[0]))
    assert metric.score(rows.sum(axis=0)) == 100


@pytest.mark.parametrize(
    ("reference", "tokenizer"),
    [
        ("Ein Haus, 一", "13a"),
        ("Это дом", "13a"),
        ("집이 크다", "13a"),
        ("这是一座房子 OK", "zh"),
        ("東京都庁舎は新宿区", "char"),
        ("นี่คือบ้าน", "char"),
        ("នេះជាផ្ទះ", "char"),
        ("123 !", "13a"),
    ],
)
def test_the_tokenizer_follows_the_script(reference, tokenizer):
    assert default_tokenizer(special_script([(reference,)])) == tokenizer


def test_a_tokenizer_that_needs_a_package_names_it(monkeypatch):
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_ja_mecab.MeCab", None)
    with pytest.raises(InputError, match=r"pip install 'sacrebleu\[ja\]'"):
        Bleu("ja-mecab", False, ONE)
