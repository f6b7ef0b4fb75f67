"""Files with a structure that mtsig does not read. Scored as sentences, they would mislead."""

import re
from collections import Counter

from mtsig_tui.errors import NotARunError
from mtsig_tui.readers.content import PLAIN_TEXT_HINT, Content, RunsByKey

_EXTRACT = "save its translations a line each, or as a table"
_TIME = r"\d+:\d\d(?::\d\d)?[.,]\d+"
# What it is, and a line that it has. So large a share of its lines must be such.
_KINDS = {
    "a gettext catalogue": (r'msgstr(?:\[\d+\])? ".*', 0.03),
    "a subtitle file": (
        rf"{_TIME} ?(?:-->|,) ?{_TIME}.*|Dialogue: .*{_TIME},.*|(?:\{{\d+\}}){{2}}.*",
        0.1,
    ),
    "markup": (r"<(?:html|xliff|tmx|resources|TS|tt|trans-unit|tuv|string name|seg id)\b.*", 0.1),
    "a transcript with times": (rf"\[{_TIME}(?: ?--?> ?{_TIME})?\].*", 0.5),
    "a Markdown table": (r"\|? ?:?-{3,}:? ?(?:\| ?:?-{3,}:? ?)+\|?", 0),
    "CoNLL": (r"\d+\t(?:[^\t]+\t){8}[^\t]+", 0.5),
    "Python's printed values": (r"""\[?\{['"]\w+['"]: .*\}\]?|\[['"].*['"]\]|b['"].*['"]""", 0.7),
}
_KEY_AND_TEXT = re.compile(
    r'("[^"]+"(?=\s*=)|[\w.-]*(?:\w[._-]\w|[a-zA-Z]\d)\w*|[a-z]\w*(?=\s*=)|[\w.-]+(?=:(?: '
    r'".*")?$))\s*[=:].*'
)
_PRINTED_SCORE = re.compile(r"(?:BLEU|chrF\d?\+*|TER)(?:[|+]\S*)? = \d.*|.*\bP: \S+ R: \S+ F1: \S+")
_DECIMAL = re.compile(r"[-+]?\d*\.\d+(?:e[-+]?\d+)?")


def accepts(content: Content) -> bool:
    return bool(_refusal(content.head))


def read(content: Content) -> RunsByKey:
    raise NotARunError(f"{_refusal(content.head)}; {PLAIN_TEXT_HINT}")


def _refusal(head: list[str]) -> str:
    lines = [line.strip()[:500] for line in head[:60]]
    if _are_printed_scores(lines):
        return (
            "these are a tool's printed scores; mtsig needs the translations, or a score for each "
            "entry as a number a line or a table with a header"
        )
    # A speaker's name comes again and again, but a key only once.
    keys = {found[1] for found in map(_KEY_AND_TEXT.fullmatch, lines) if found}
    if len(keys) > 0.7 * len(lines):
        return f"this is a localisation file, which mtsig does not read; {_EXTRACT}"
    bars = Counter(line.count("|") for line in lines if "||" not in line)
    if any(n > 1 and count > max(0.9 * len(lines), 2) for n, count in bars.items()):
        return "this is a table with | between its cells; save it as CSV or TSV"
    for kind, (pattern, share) in _KINDS.items():
        if sum(map(bool, map(re.compile(pattern).fullmatch, lines))) > share * len(lines):
            return f"this is {kind}, which mtsig does not read; {_EXTRACT}"
    return ""


def _are_printed_scores(lines: list[str]) -> bool:
    """Known tools' lines, or lines that differ in nothing but their numbers."""
    if 2 * sum(map(bool, map(_PRINTED_SCORE.fullmatch, lines))) > len(lines):
        return True
    scored = (line for line in lines if _DECIMAL.search(line))
    forms = Counter(re.sub(r"\d+", "", _DECIMAL.sub("", line)) for line in scored)
    return any(
        count > max(0.8 * len(lines), 1) and (len(form.split()) < 3 or re.search("[:=\t]", form))
        for form, count in forms.items()
    )
