"""Saving what the user has said about a folder, so that the command line says the same."""

import os
from pathlib import Path

from mtsig_tui.data.model import Run
from mtsig_tui.options.chosen import DECLARED
from mtsig_tui.options.settings_file import NAME, read_config, with_function_moved, write_config
from mtsig_tui.paths import absolute_path, is_folder
from mtsig_tui.records import replace
from mtsig_tui.tui.session import Session


def save_session(session: Session, runs: list[Run]) -> Path:
    """Write the folder's `mtsig.toml`, and return its path. `runs` are the runs as pooled."""
    folder, options = session.folder, session.options

    def relative(path: Path) -> Path:
        return Path(os.path.relpath(absolute_path(path), folder))

    def argument(run: Run) -> str:
        assert run.provenance
        name = "::".join(filter(None, [run.given.system, run.given.repeat]))
        key = f"::{run.provenance.key}" if run.provenance.key else ""
        return f"{name and f'{name}='}{relative(run.provenance.file.path)}{key}"

    places = [str(relative(path)) for path in session.paths]
    if session.pools or any(not is_folder(path) and "=" in str(path) for path in session.paths):
        places = list(map(argument, runs))
    specs = {scorer.name: scorer.spec for scorer in options.scorers.values() if scorer.spec}
    metrics = tuple(
        with_function_moved(specs.get(name, name), relative) for name in options.settings.metrics
    )
    prompt = options.models.llm_prompt
    groups = (
        options.read.with_paths(relative),
        replace(options.settings, metrics=metrics),
        replace(options.models, yes=False, llm_prompt=prompt and relative(prompt)),
    )
    path = options.config.path if options.config else folder / NAME
    write_config(path, [] if places == ["."] else places, groups, trusted=not options.trusting)
    if session.state:  # The file now says all of this.
        session.state.options.clear()
        session.state.settings_digest = read_config(path, DECLARED).digest
        session.state.save()
    return path
