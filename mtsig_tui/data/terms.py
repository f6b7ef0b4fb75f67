"""Terms that a translation must use, as a glossary or a field of the entries gives them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import quoted

# A row for each concept, with its term in each column. Any two columns may be the languages.
Glossary = tuple[Mapping[str, str], ...]


class Term(NamedTuple):
    source: str  # The source term, or "" if only its translations were given.
    targets: tuple[str, ...]  # The accepted translations. An output needs only one of them.


def as_terms(cell: object) -> tuple[Term, ...]:
    """Parse one entry's terms from a cell with JSON, or with translations separated by `;`."""
    if isinstance(cell, str):
        text = cell
        cell = [part for part in text.split(";") if part.strip()]
        if text.lstrip().startswith(("{", "[")):
            with suppress(ValueError):
                return as_terms(json.loads(text))
            raise InputError(f"must be valid JSON, not {quoted(text)}")
    if isinstance(cell, Mapping):
        pairs = list(cell.items())
    elif isinstance(cell, list | tuple):
        pairs = list(map(_source_and_target, cell))
    elif cell is None:
        pairs = []
    else:
        raise InputError(f'must hold terms, such as {{"cloud": "Cloud"}}, not {quoted(cell)}')
    terms = (Term(str(source).strip(), _targets(target)) for source, target in pairs)
    return tuple(term for term in terms if term.targets)


def _source_and_target(item: object) -> tuple[object, object]:
    if isinstance(item, str):
        return "", item
    parts = list(item.values()) if isinstance(item, Mapping) else item
    if not (isinstance(parts, list | tuple) and len(parts) == 2):
        raise InputError(f"must give each term as a source and a target, not {quoted(item)}")
    is_reversed = isinstance(item, Mapping) and str(list(item)[1]).lower() in ("source", "src")
    return (parts[1], parts[0]) if is_reversed else (parts[0], parts[1])


def _targets(target: object) -> tuple[str, ...]:
    alternatives = target if isinstance(target, list | tuple) else [target]
    texts = [str(each).strip() for each in alternatives if each is not None]
    return tuple(text for text in texts if text)
