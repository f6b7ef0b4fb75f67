"""Reading a file's runs, and joining them with their references, sources and documents."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mtsig_tui.errors import naming
from mtsig_tui.paths import absolute_path
from mtsig_tui.readers import wmt_layout
from mtsig_tui.readers.companions import Companions, Lines
from mtsig_tui.readers.content import Content
from mtsig_tui.readers.formats.plain_text import NeedsReferenceError
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.readers.registry import read_content
from mtsig_tui.runs.model import Origin, ReadOptions, Run, StoredResults


class Reader:
    """Reads files under one set of options, sharing their companions between runs."""

    def __init__(
        self,
        options: ReadOptions,
        *,
        keep_own_references: bool = False,
        keep_documents: bool = False,
    ) -> None:
        self.options = options
        self._keep_documents = keep_documents
        self._keep_own_references = keep_own_references
        self.companions = lru_cache(maxsize=4)(Companions)

    def read(self, path: Path) -> list[Run] | SavedResult:
        with naming(path):
            content = Content(path, self.options)
            found = read_content(content)
        if isinstance(found, SavedResult):
            return found
        origin = Origin(content.file, _absolute(self.options))
        return [self._joined(run, replace(origin, key=key), path) for key, run in found.items()]

    def _joined(self, run: Run, origin: Origin, path: Path) -> Run:
        if run.spare_lines is not None:
            return self._text_joined(run, origin, path)
        options = origin.options
        if self._keep_own_references and run.entries.references and options.references:
            options = replace(options, references=(), source=None, documents=None)
        companions = self.companions(options)
        if options.references:  # The report's own scores were against other references.
            run = replace(run, stored=StoredResults(comet_model=run.stored.comet_model))
        return replace(
            run,
            entries=companions.onto(run.entries, origin.file.path),
            origin=replace(origin, options=options, companions=companions.files),
            document=run.document if self._keep_documents else None,
        )

    def _text_joined(self, run: Run, origin: Origin, path: Path) -> Run:
        pair = wmt_layout.language_pair(path)
        options = wmt_layout.with_layout(origin.options, path, pair) if pair else origin.options
        if not options.references:
            raise NeedsReferenceError(f"{path}: plain text needs a reference; name it with --ref")
        companions = self.companions(options)
        entries, spare_lines = companions.around(Lines(origin.file, run.entries.outputs or ()))
        source_code, _, target_code = (pair or "").partition("-")
        return replace(
            run,
            entries=entries,
            origin=replace(origin, companions=companions.files),
            test_set=pair or options.references[0].name,
            source_language=source_code,
            target_code=target_code,
            spare_lines=spare_lines,
        )


def _absolute(options: ReadOptions) -> ReadOptions:
    return replace(
        options,
        references=tuple(map(absolute_path, options.references)),
        source=options.source and absolute_path(options.source),
        documents=options.documents and absolute_path(options.documents),
    )
