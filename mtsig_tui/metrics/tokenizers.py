"""Quick ways to exactly the tokens of sacreBLEU's 13a and zh, which spare most text their rules."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp
from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

Tokenizer = Callable[[str], str]
_MARKS = r"!-&(-,./:-@\[-`{-~"  # ASCII's, but for the apostrophe and the hyphen.
_PIECES = re.compile(rf"[{_MARKS}]|[^{_MARKS}]+")
_NEEDS_RULES = re.compile(r"[0-9][-.,]|[.,][0-9]|[&<]")
_MARKED_WORD = re.compile(rf"(?<!\S)\S*?[-{_MARKS}]\S*")


def split_13a(word: str, tokenize: Tokenizer) -> Sequence[str]:
    """13a can go word by word: none of its rules crosses white space, save at a line break."""
    if word.isalnum():
        return (word,)
    return tokenize(word).split() if _NEEDS_RULES.search(word) else _PIECES.findall(word)


def tokenize_zh(text: str) -> str:
    spaced = text.strip().translate(_SPACED)

    def split(word: re.Match[str]) -> str:
        # The rules for . and , look at the next character on each side, if there is one.
        return _western_rules()(spaced[max(word.start() - 1, 0) : word.end() + 1])

    return _MARKED_WORD.sub(split, spaced)


@cache
def _western_rules() -> Tokenizer:
    rules: Tokenizer = TokenizerRegexp()  # type: ignore[no-untyped-call]
    return rules


class _Spaced(dict[int, str]):
    def __missing__(self, point: int) -> str:
        character = chr(point)
        self[point] = f" {character} " if TokenizerZh._is_chinese_char(character) else character
        return self[point]


_SPACED = _Spaced()
