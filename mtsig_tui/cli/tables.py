"""The work of `mtsig table`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mtsig_tui.cli.headless import check_exports, deliver, open_as_saved
from mtsig_tui.cli.options import Request
from mtsig_tui.comparison.main_table import MainTable
from mtsig_tui.comparison.tabulating import tabulate
from mtsig_tui.comparison.workspace import Workspace
from mtsig_tui.present.progress_bar import with_progress
from mtsig_tui.readers.loading import SavedResultError, plan_table
from mtsig_tui.readers.reader import Reader
from mtsig_tui.runs.model import Texts


def print_table(
    paths: Sequence[Path], systems: Texts, test_sets: Texts, transpose: bool, request: Request
) -> None:
    reader = Reader(request.read, test_sets=test_sets)
    try:
        plan = plan_table(paths, reader, systems, test_sets, request.settings.baseline)
    except SavedResultError as found:
        if len(paths) > 1 or systems or test_sets:
            raise
        result = open_as_saved(found.saved, request)
    else:
        check_exports(request, plan.inputs)
        workspace = Workspace.create(disk=request.use_cache)
        result = with_progress(tabulate(plan, request.settings, workspace))
    if transpose and isinstance(result, MainTable):
        result = replace(result, is_transposed=True)
    deliver(result, request)
