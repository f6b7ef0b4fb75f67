import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import mtsig_tui
from support.builders import column, entries, write_lines

PACKAGE = Path(mtsig_tui.__file__).parent
# A module is in the layer with the longest name that it starts with.
LAYERS = [
    ["stats"],
    ["options"],
    ["data"],
    ["io", "harness.reports"],
    ["metrics"],
    ["options.chosen", "options.settings_file", "options.with_file"],
    ["analysis"],
    ["report"],
    ["export", "harness"],
    ["cards"],
    ["tui"],
    ["api"],
    ["cli"],
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name for name in names if name.startswith("mtsig_tui."))


def layer_of(module):
    fitting = [name for name in LEVELS if f"{module}.".startswith(f"mtsig_tui.{name}.")]
    return max(fitting, key=len, default=None)


def imported_layers(path):
    return set(filter(None, map(layer_of, imported_names(path))))


def module_at(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)


def modules_loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return set(result.stderr.decode().splitlines()[-1].split())


@pytest.mark.parametrize("layer", LEVELS)
def test_imports_point_only_up_the_list(layer):
    forbidden = {name for name, level in LEVELS.items() if level > LEVELS[layer]}
    if layer in ("metrics", "analysis"):
        forbidden |= {"io"}
    paths = [path for path in PACKAGE.rglob("*.py") if layer_of(module_at(path)) == layer]
    assert paths
    assert [(p.name, bad) for p in paths if (bad := forbidden & imported_layers(p))] == []


def test_no_modules_import_each_other_in_a_circle():
    paths = {module_at(path): path for path in PACKAGE.rglob("*.py")}
    graph = {
        module: {
            name if name in paths else name.rpartition(".")[0] for name in imported_names(path)
        }
        for module, path in paths.items()
    }
    assert len(list(TopologicalSorter(graph).static_order())) >= len(paths)


def test_the_shared_modules_use_no_layer():
    shared = [path for path in PACKAGE.glob("*.py") if not path.name.startswith("__")]
    assert not {layer for path in shared for layer in imported_layers(path)}


def test_the_headless_path_loads_no_interface_and_no_extra(pair):
    loaded = modules_loaded_by(
        "import mtsig_tui; mtsig_tui.compare_reports\nfrom mtsig_tui.cli.main import run\n"
        "assert run(['good_report.json', 'poor_report.json', '--export', 'out.html']) == 0\n"
        "assert run(['test', 'good_report.json', '--no-comet']) == 0"
    )
    assert "numpy" in loaded
    assert not loaded & {"textual", "torch", "comet", "psycopg", "matplotlib"}


def test_the_first_screen_does_not_wait_for_numpy():
    loaded = modules_loaded_by("import mtsig_tui.cli.main, mtsig_tui.cli.interactive")
    assert "textual" in loaded
    assert not loaded & {"numpy", "sacrebleu"}


def test_a_pair_of_text_files_loads_only_what_it_needs():
    for name, noise in (("a", 0.1), ("b", 0.3), ("ref", 0)):
        write_lines(f"{name}.txt", column(entries(noise), "predicted"))
    loaded = modules_loaded_by(
        "from mtsig_tui.cli.main import run\n"
        "assert run(['significance', 'a.txt', 'b.txt', '--ref', 'ref.txt']) == 0"
    )
    unneeded = ["metrics.scorer", "metrics.mean", "analysis.average", "io.rating_sheet"]
    assert not loaded & {"sacrebleu", "sqlite3", "xml", *(f"mtsig_tui.{n}" for n in unneeded)}
