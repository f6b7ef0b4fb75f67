"""Unifying quotation marks and dashes, to show how much of a gap is only typography."""

from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import Texts
from mtsig_tui.records import replace

MUCH_OF_A_GAP = 0.3
_PLAIN_MARKS = str.maketrans(
    {
        **dict.fromkeys("„“”‟«»「」『』＂", '"'),
        **dict.fromkeys("‚‘’‛‹›", "'"),
        **dict.fromkeys("‐‑‒–—―−", "-"),
        "…": "...",
    }
)


def in_one_style(pairing: Pairing) -> Pairing:
    """Return the pairing with ASCII quotation marks, dashes and ellipses in all scored text."""
    references = pairing.references and tuple(map(_plain, pairing.references))
    runs = []
    for run in pairing.runs:
        outputs = _plain(run.entries.outputs or ())
        entries = replace(run.entries, outputs=outputs, references=references, exact_flags=None)
        runs.append(replace(run, entries=entries))
    return replace(pairing, runs=tuple(runs))


def _plain(texts: Texts) -> Texts:
    return tuple(text.translate(_PLAIN_MARKS) for text in texts)
