"""The systems of a result, and finding one by its name."""

from collections.abc import Sequence
from pathlib import Path

from mtsig_tui.analysis.results.withholding import Cause
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import Provenance, Run
from mtsig_tui.data.systems import by_system, label_runs, unique_ids
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.paths import absolute_path, is_file
from mtsig_tui.phrases import listed, quoted, suggestion
from mtsig_tui.records import Record

COMMONLY_BROKEN = 0.2  # The verdict mentions broken outputs from this share upwards.


class Breakage(Record):
    """The number of a system's outputs that are broken, and the commonest fault among them."""

    count: int
    kind: str
    detail: str = ""


class Repeat(Record):
    label: str
    provenance: Provenance | None = None


class System(Record):
    """A system: one run, or several repeats."""

    run_id: str
    label: str
    n_entries: int
    provenance: Provenance | None = None
    repeats: tuple[Repeat, ...] = ()  # Empty, or two or more.
    flaw: Cause | None = None  # What makes the outputs unfit to test, such as misalignment.
    # Totals by field. Systems are compared on the first.
    expenses: tuple[tuple[str, float], ...] = ()
    broken: Breakage | None = None  # None if few of its outputs are plainly broken.

    @property
    def provenances(self) -> list[Provenance | None]:
        return [repeat.provenance for repeat in self.repeats] or [self.provenance]

    @property
    def step(self) -> int | None:
        """The training step of a checkpoint named like `ours@500`, or None for other systems."""
        name, _, digits = self.run_id.rpartition("@")
        if not (name and digits.isdecimal() and len(digits) < 19):
            return None
        return int(digits)

    @property
    def family(self) -> str:
        """The label without any `@step`, which the checkpoints of one training run share."""
        if self.step is None:
            return self.label
        return self.label.removesuffix(f"@{self.step}")


def systems_of(pairing: Pairing, flaws: Sequence[Cause | None]) -> tuple[System, ...]:
    """Return the systems of a pairing, given one item of `flaws` for each run."""
    systems = []
    for run_id, label, rows in zip(
        pairing.system_ids, pairing.system_labels, pairing.systems, strict=True
    ):
        repeats = tuple(
            Repeat(pairing.runs[row].repeat, pairing.runs[row].provenance) for row in rows
        )
        size = min(pairing.original_sizes[row] for row in rows)
        flaw = next((flaws[row] for row in rows if flaws[row]), None)
        provenance = repeats[0].provenance
        if len(rows) == 1:
            repeats = ()
        systems.append(System(run_id, label, size, provenance, repeats, flaw))
    return tuple(systems)


def named_systems(runs: Sequence[Run]) -> tuple[System, ...]:
    """Return the systems of runs that have not been paired yet."""
    firsts = [repeats[0] for repeats in by_system(runs)]
    sizes = [len(run.entries) for run in firsts]
    provenances = [run.provenance for run in firsts]
    return tuple(map(System, unique_ids(firsts), label_runs(firsts), sizes, provenances))


def find_run(runs: Sequence[System], wanted: str) -> int:
    """Return the position of the system whose id, label or path is `wanted`.

    A part of an id or label will do if only one system has it. Otherwise raise `InputError`.
    """
    for named in ([run.run_id for run in runs], [run.label for run in runs]):
        if wanted in named:
            return named.index(wanted)
    paths = [run.provenance and run.provenance.file.path for run in runs]
    if is_file(Path(wanted)) and absolute_path(Path(wanted)) in paths:
        return paths.index(absolute_path(Path(wanted)))
    found = [index for index, run in enumerate(runs) if wanted in run.run_id or wanted in run.label]
    if len(found) == 1:
        return found[0]
    nearest = "" if found else suggestion(wanted, [run.label for run in runs])
    problem = "matches several runs" if found else "matches none of the runs"
    candidates = listed((runs[index].label for index in found or range(len(runs))), most=8)
    raise InputError(
        Option("baseline"), f" {quoted(wanted)}{nearest} {problem}. Choose from: {candidates}"
    )
