"""Guessing, from the content of a refused file, which options would make it readable."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from mtsig_tui.data.join import ALIKE, mean_likeness
from mtsig_tui.data.plan import Plan
from mtsig_tui.errors import InputError
from mtsig_tui.io.inspecting import Inspection, inspect_file
from mtsig_tui.io.load import plan_from
from mtsig_tui.io.patterns import expand
from mtsig_tui.io.reader import Reader
from mtsig_tui.options.reading import Choice, ReadOptions
from mtsig_tui.paths import is_file, with_key
from mtsig_tui.records import replace

Samples = Mapping[str, Sequence[str]]  # The first sentences of each field, by the field's path.
_A_REFERENCE = re.compile("ref|gold|expected|human", re.IGNORECASE)


def working_options(
    paths: Sequence[Path], given: ReadOptions, choice: Choice
) -> ReadOptions | None:
    """Return extra options under which the files give two or more systems with references.

    Return None if there are none. The guess is only suggested to the user and never applied,
    because a source can resemble the outputs too.
    """
    with suppress(InputError):
        targets = [target for each in expand(paths) for target in each][:2]
        if not all(is_file(target.path) for target in targets):
            return None
        found = [inspect_file(with_key(target.path, target.key), given) for target in targets]
        samples = [_sentence_samples(inspection) for inspection in found]
        named = {role for role, _ in given.columns}
        usual = {(role, field.path) for field in found[0].fields for role in field.roles}
        roles = _roles(samples)
        columns = tuple(
            (role, path) for role, path in roles if role not in named and (role, path) not in usual
        )
        extra = ReadOptions(columns=columns, rows=found[0].rows_at or None)
        combined = replace(given, columns=(*given.columns, *columns), rows=given.rows or extra.rows)
        if combined != given and _is_comparable(plan_from(paths, Reader(combined, choice))):
            return extra
    return None


def _sentence_samples(inspection: Inspection) -> Samples:
    samples = {}
    for field in inspection.fields:
        if texts := _sentences(field.sample):
            samples[field.path] = texts
    return samples


def _sentences(cells: Sequence[object]) -> list[str]:
    """Return the cells as text if most are distinct sentences, and an empty list otherwise."""
    texts = [cell if isinstance(cell, str) else "" for cell in cells]
    sentences = {text for text in texts if " " in text.strip() or not text.isascii()}
    return texts if 2 * len(sentences) > len(texts) else []


def _roles(samples: Sequence[Samples]) -> list[tuple[str, str]]:
    """Guess which fields are the outputs, the reference and the source, as (role, path) pairs.

    With two files, the output is a field that differs between them, and the reference is a similar
    field that is the same in both. With one, they are the largest group of similar fields.
    """
    fields, *others = samples
    if others:
        second = others[0]
        differing = [path for path in fields if path in second and fields[path] != second[path]]
        differing.sort(key=lambda path: -len(_similar_fields(path, fields)))
        outputs = differing[:1]
        alike = []
        for output in outputs:
            alike += [path for path in _similar_fields(output, fields) if path != output]
        references = [path for path in alike if fields[path] == second.get(path)]
    else:
        outputs = max((_similar_fields(path, fields) for path in fields), key=len, default=[])
        # In one file, only its name can tell the reference from the outputs that resemble it.
        references = list(filter(_A_REFERENCE.search, outputs))
        alike = outputs

    def evidence(path: str) -> tuple[bool, float]:
        likenesses = (mean_likeness(fields[path], fields[output]) for output in outputs)
        return bool(_A_REFERENCE.search(path)), fmean(likenesses)

    reference = max(references, key=evidence, default=None)
    sources = [path for path in fields if path not in (*outputs, *alike)]
    roles = [("output", path) for path in outputs if path != reference]
    if reference:
        roles.append(("reference", reference))
    if len(sources) == 1:
        roles.append(("source", sources[0]))
    return roles


def _similar_fields(path: str, fields: Samples) -> list[str]:
    """Return the fields whose text is similar to that of the field `path`, including `path`."""
    return [other for other in fields if mean_likeness(fields[path], fields[other]) > 1.5 * ALIKE]


def _is_comparable(plan: Plan) -> bool:
    entries = plan.specs[0].load().entries
    return len(plan.systems) > 1 and bool(entries.outputs and entries.references)
