"""Writing JSON."""

import json
import re
from collections.abc import Mapping

from mtsig_tui.paths import Pieces

_SURROGATES = re.compile("[\ud800-\udfff]")


def strict_json(document: Mapping[str, object]) -> Pieces:
    """Yield the document as JSON that any parser accepts: UTF-8, with null for NaN.

    It is encoded one top-level key at a time, to save memory.
    """
    import msgspec

    def encoded(value: object) -> bytes:
        try:
            return msgspec.json.encode(value)
        except UnicodeEncodeError:  # A lone surrogate, as in a file name that is not UTF-8.
            text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
            return msgspec.json.encode(json.loads(_SURROGATES.sub("\ufffd", text)))

    for position, (key, value) in enumerate(document.items()):
        if position:
            yield b","
        else:
            yield b"{"
        yield memoryview(msgspec.json.format(encoded({key: value})))[len("{") : -len("\n}")]
    yield b"\n}\n"
