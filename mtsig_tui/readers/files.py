"""Reading each file by its format, and each pipe only once."""

from pathlib import Path

from mtsig_tui.errors import InputError, naming
from mtsig_tui.paths import is_file, split_key
from mtsig_tui.phrases import listed, quoted, suggestion
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.readers.registry import format_of
from mtsig_tui.readers.streams import read_bytes
from mtsig_tui.runs.model import InputFile, ReadOptions


class Files:
    def __init__(self) -> None:
        self._piped: dict[Path, bytes] = {}

    def content(self, path: Path, options: ReadOptions) -> Content:
        if is_file(path):
            return Content(path, options, read_bytes(path))
        if path not in self._piped:
            self._piped[path] = read_bytes(path)
        return Content(path, options, self._piped[path])

    def runs(self, named: Path, options: ReadOptions) -> tuple[InputFile, RunsByKey]:
        """Of a companion, which may be `FILE::KEY`."""
        path, key = split_key(named)
        with naming(path):
            content = self.content(path, options)
            found = format_of(content).read(content)
            if isinstance(found, SavedResult):
                raise InputError("this is a saved comparison")
            return content.file, picked(found, key)


def picked(runs: RunsByKey, wanted: str | None) -> RunsByKey:
    """The run with that key, or those of that system or test set."""
    if wanted is None:
        return runs
    keys = [key for key in runs if key]
    exact = {key: run for key, run in runs.items() if key and Path(key) == Path(wanted)}
    named = {key: run for key, run in runs.items() if wanted in (run.name, run.test_set)}
    if exact or named:
        return dict((exact or named).items())
    raise InputError(
        f"has no run {quoted(wanted)}{suggestion(wanted, keys)}; it has "
        f"{listed(keys, 12) or 'just one'}"
    )
