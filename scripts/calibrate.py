"""Measure false alarms and interval coverage with mtsig's own engine, on real WMT outputs."""

import argparse
from pathlib import Path

from calibration import average, gate, passages, repeats, single
from calibration.common import measure, measure_runs
from mtsig_tui.metrics.registry import BLEU, CHRF, FAULT_RATE, described

# A trial of the last three costs many times what one of the first does.
TRIALS = {
    "single": 4000,
    "passages": 2000,
    "methods": 2000,
    "average": 700,
    "repeats": 700,
    "gate": 1000,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pair", default="en-de")
    parser.add_argument("--systems", nargs=2, default=["GPT-4", "ONLINE-B"])
    parser.add_argument("--weaker", default="IKUN-C", help="the system that repeats are mixed with")
    parser.add_argument(
        "--parallel",
        type=Path,
        help="the language pairs to average; default: FOLDER-all if there is one, or else FOLDER",
    )
    parser.add_argument(
        "--mqm", type=Path, help="MQM ratings; default: mqm/mqm_ted_ende.tsv beside FOLDER, if any"
    )
    parser.add_argument("--mqm-systems", nargs=2, default=["Facebook-AI", "Online-W"])
    parser.add_argument(
        "--sentences",
        type=Path,
        nargs="+",
        default=[],
        help="test sets of single sentences, as WMT's XML files with their system outputs",
    )
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--trials", type=int, help=f"default: {TRIALS}")
    arguments = parser.parse_args()
    outputs, systems = arguments.folder / "system-outputs", arguments.systems
    trials = {name: arguments.trials or TRIALS[name] for name in arguments.only}

    if "single" in trials:
        by_metric = {
            described(name).title: measure(outputs / arguments.pair, systems, (name,))
            for name in (CHRF, BLEU)
        }
        mqm = arguments.mqm or arguments.folder.parent / "mqm" / "mqm_ted_ende.tsv"
        if arguments.mqm or mqm.exists():
            by_metric["MQM"] = measure_runs(
                [Path(f"{mqm}::{name}") for name in arguments.mqm_systems], ("mqm",)
            )
        single.report(by_metric, trials["single"])
    if "methods" in trials:
        single.report_methods(measure(outputs / arguments.pair, systems), trials["methods"])
    whole = Path(f"{arguments.folder}-all")
    parallel = arguments.parallel or (whole if whole.is_dir() else arguments.folder)
    pairs = sorted(parallel.glob(f"system-outputs/{arguments.pair.partition('-')[0]}-*"))
    if "passages" in trials:
        by_year = {
            "Paragraphs": [measure_runs([pair]) for pair in pairs],
            "Sentences": [measure_runs([path]) for path in arguments.sentences],
        }
        passages.report({name: sets for name, sets in by_year.items() if sets}, trials["passages"])
    if "average" in trials:
        average.report({pair.name: measure(pair, systems) for pair in pairs}, trials["average"])
    if "repeats" in trials:
        real = measure(outputs / arguments.pair, [*systems, arguments.weaker])
        repeats.report(real, trials["repeats"])
    if "gate" in trials:
        sets = {pair.name: measure(pair, systems, (CHRF, FAULT_RATE)) for pair in pairs}
        gate.report_whole_sets(sets, trials["gate"])
        gate.report(
            measure(outputs / arguments.pair, systems, (CHRF, BLEU, FAULT_RATE)), trials["gate"]
        )


if __name__ == "__main__":
    main()
