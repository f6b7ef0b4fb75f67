"""Reading a file's runs, and joining them with their references, sources and documents."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mtsig_tui.errors import InputError, naming
from mtsig_tui.paths import absolute_path
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.readers import patterns, wmt_layout
from mtsig_tui.readers.arguments import Target
from mtsig_tui.readers.companions import Companions, Lines
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.formats.plain_text import NeedsReferenceError
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.readers.registry import read_content
from mtsig_tui.runs.model import Coordinates, Origin, ReadOptions, Run, StoredResults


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
        self._companions = lru_cache(maxsize=2)(Companions)

    def check(self) -> None:
        """So that a bad --ref is one error, not one for each file."""
        if not any(map(patterns.is_pattern, self.options.companions)):
            self._companions(_absolute(self.options))

    def read(self, target: Target) -> list[Run] | SavedResult:
        path = target.path
        with naming(path):
            content = Content(path, self.options)
            found = read_content(content)
            if isinstance(found, SavedResult):
                return found
            found = _picked(found, target.key)
        runs = []
        for key, run in found.items():
            run = run.placed(target.given)
            place = Coordinates(run.name, run.test_set or _layout_pair(run, path), run.repeat)
            options, typed = self.options_for(path, place), _typed(self.options, place)
            origin = Origin(content.file, options, key=key, given=target.given, patterns=typed)
            runs.append(self._joined(run, origin, path))
        return runs

    def options_for(self, path: Path, place: Coordinates) -> ReadOptions:
        """The options with their patterns filled in from one run's coordinates."""

        def files(pattern: Path | None, flag: str) -> list[Path]:
            if pattern is None or not patterns.is_pattern(pattern):
                return [pattern] if pattern else []
            with naming(f"{path}: {flag}"):
                if not all(getattr(place, name) for name in patterns.placeholders_in(pattern)):
                    raise InputError(f"{pattern} has a placeholder that this run's path lacks")
                return [found for found, _ in patterns.matches(pattern, place)]

        def file(pattern: Path | None, flag: str) -> Path | None:
            if len(found := files(pattern, flag)) > 1:
                raise InputError(
                    f"{path}: {flag} {pattern} matches {listed(map(str, found))}, not one file"
                )
            return next(iter(found), None)

        options = self.options
        return _absolute(
            replace(
                options,
                references=tuple(
                    found for ref in options.references for found in files(ref, "--ref")
                ),
                source=file(options.source, "--source"),
                documents=file(options.documents, "--docs"),
            )
        )

    def _joined(self, run: Run, origin: Origin, path: Path) -> Run:
        if run.spare_lines is not None:
            return self._text_joined(run, origin, path)
        options = origin.options
        if self._keep_own_references and run.entries.references and options.references:
            options = replace(options, references=(), source=None, documents=None)
        companions = self._companions(options)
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
        companions = self._companions(options)
        entries, spare_lines = companions.around(Lines(origin.file, run.entries.outputs or ()))
        source_code, _, target_code = (pair or "").partition("-")
        return replace(
            run,
            entries=entries,
            origin=replace(origin, companions=companions.files),
            test_set=run.test_set or pair or options.references[0].name,
            declares_test_set=run.declares_test_set or bool(pair),
            source_language=source_code,
            target_code=target_code,
            spare_lines=spare_lines,
        )


def _layout_pair(run: Run, path: Path) -> str:
    return "" if run.spare_lines is None else wmt_layout.language_pair(path) or ""


def _picked(runs: RunsByKey, wanted: str | None) -> RunsByKey:
    if wanted is None:
        return runs
    keys = [key for key in runs if key]
    for key in keys:
        if Path(key) == Path(wanted):
            return {key: runs[key]}
    raise InputError(f"has no run {quoted(wanted)}; it has {listed(keys) or 'just one'}")


def _typed(options: ReadOptions, place: Coordinates) -> ReadOptions:
    """What would have to be typed for this run's test set alone."""
    test_set = Coordinates(test_set=place.test_set)
    return _each_path(options, lambda path: patterns.filled(path, test_set))


def _absolute(options: ReadOptions) -> ReadOptions:
    return _each_path(options, absolute_path)


def _each_path(options: ReadOptions, change: Callable[[Path], Path]) -> ReadOptions:
    return replace(
        options,
        references=tuple(map(change, options.references)),
        source=options.source and change(options.source),
        documents=options.documents and change(options.documents),
    )
