"""Subtitles: SRT and WebVTT. A cue is an entry, and its times are its id."""

import html
import io
import re

from mtsig_tui.data.systems import numbered
from mtsig_tui.errors import InputError
from mtsig_tui.io.content import Content
from mtsig_tui.io.rows import EntryRow, Rows

ARROW = " --> "
_TIMES = re.compile(r"(?m)^[ \t]*[\d:]+[.,]\d+[ \t]*-->.*")
_EMPTY_CUE = re.compile(rf"{_TIMES.pattern}(?=\n[ \t]*\n|\s*\Z)")
_PLACEHOLDER = "\u2060"


def is_subtitles(content: Content) -> bool:
    opens_like_subtitles = any(map(_TIMES.match, content.head[:2])) or content.text.startswith(
        "WEBVTT"
    )
    return opens_like_subtitles or content.suffix in (".srt", ".vtt")


def read_subtitles(content: Content) -> list[Rows]:
    import webvtt

    text = content.text.replace("\r\n", "\n").strip()
    kind = "vtt" if text.startswith("WEBVTT") else "srt"
    # The parser skips a cue without text. That is a blank translation, so it gets a placeholder.
    filled = _EMPTY_CUE.sub(rf"\g<0>\n{_PLACEHOLDER}", text)
    try:
        cues = webvtt.from_buffer(io.StringIO(filled), format=kind).captions
    except (webvtt.errors.MalformedFileError, webvtt.errors.MalformedCaptionError) as error:
        raise InputError(f"its subtitles cannot be read ({error})") from None
    n_cues = len(_TIMES.findall(text))
    if len(cues) < n_cues:
        raise InputError(
            f"only {len(cues):,} of its {n_cues:,} cues can be read. Check that a blank line comes "
            "before each cue, and that its times are written as 00:01:02,500 in SRT or "
            "00:01:02.500 "
            "in WebVTT"
        )
    ids = numbered([f"{cue.start}{ARROW}{cue.end}" for cue in cues])
    texts = (" ".join(cue.raw_text.replace(_PLACEHOLDER, "").split()) for cue in cues)
    if kind == "vtt":  # WebVTT writes &amp; for &, as HTML does.
        texts = (html.unescape(text) for text in texts)
    return [Rows.of_entries(content.stem, list(map(EntryRow, ids, texts)))]
