"""Count how often people agreed with the metrics at WMT21 to WMT24, and write the counts.

The ratings are the work of WMT's annotators. CLONES is a folder with clones of wmt21-news-systems,
wmt22-news-systems and wmt23-news-systems from github.com/wmt-conference. WMT24 is the `txt` folder
of wmt24-news-systems, and ESA are the files of its waves 2 and 3 in `humeval`.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path

from mtsig_tui import compare_reports
from mtsig_tui.analysis.questions import track_record_counts
from mtsig_tui.analysis.questions.track_record import SIZES, size_class
from mtsig_tui.metrics.registry import BLEU, CHRF, CHRF_PLAIN, described

METRICS = (CHRF, CHRF_PLAIN, BLEU)
CODES = {"ces": "cs", "ukr": "uk", "deu": "de", "eng": "en", "jpn": "ja", "zho": "zh"}
Scores = Mapping[str, Mapping[str, float]]  # By system and metric. People's are under PEOPLE.
PEOPLE = "esa"
Tally = Counter[tuple[str, int, bool]]  # By the metric, the gap's size and whether people agreed.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("wmt24", type=Path)
    parser.add_argument("esa", type=Path, nargs="+")
    arguments = parser.parse_args()
    directions = {
        "WMT21": into_english(arguments.clones / "wmt21-news-systems"),
        "WMT22": into_english(arguments.clones / "wmt22-news-systems"),
        "WMT23": of_wmt23(arguments.clones / "wmt23-news-systems"),
        "WMT24": of_wmt24(arguments.wmt24, arguments.esa),
    }
    by_year = {year: sum(map(tally_of, scores), Tally()) for year, scores in directions.items()}
    write_counts(sum(by_year.values(), Tally()))
    print_table(by_year)


def into_english(clone: Path) -> Iterator[Scores]:
    """People's scores are the published means of z-scores."""
    for path in sorted(clone.glob("humaneval/**/ad-sys-ranking-*-en-z-names.csv")):
        pair = path.name.removeprefix("ad-sys-ranking-").removesuffix("-z-names.csv")
        rows = (line.split() for line in path.read_text("utf-8").splitlines())
        yield scored(clone, pair, {row[-1]: float(row[1]) for row in rows if row})


def of_wmt23(clone: Path) -> Iterator[Scores]:
    text = (clone / "humaneval" / "DA+SQM" / "WMT23.results.txt").read_text("utf-8")
    for source, target, section in re.findall(r"^\[(\w+)-->(\w+)\]([^\[]*)", text, re.MULTILINE):
        means = re.findall(r"^[\d.]+ \('(.+?)', \d+, \S+, ([\d.]+),", section, re.MULTILINE)
        people = {system: float(mean) for system, mean in means}
        yield scored(clone, f"{CODES[source]}-{CODES[target]}", people)


def scored(clone: Path, pair: str, people: Mapping[str, float]) -> Scores:
    """Score the rated systems against the first reference."""
    runs = []
    for path in sorted(clone.glob(f"txt/system-outputs/*.{pair}.hyp.*")):
        system = path.stem.partition(".hyp.")[2]
        if system in people:
            runs.append(f"{system}={path}")
    if len(runs) < 2:
        return {}
    reference = min(clone.glob(f"txt/references/*.{pair}.ref.*"))
    found = compare_reports(runs, references=reference, metrics=METRICS, significance=False)
    return {system: {**row, PEOPLE: people[system]} for system, row in found["scores"].items()}


def of_wmt24(folder: Path, ratings: Sequence[Path]) -> Iterator[Scores]:
    for pair in ("en-cs", "en-hi", "en-ja", "en-zh"):
        found = compare_reports(
            [folder / "system-outputs" / pair],
            scores={PEOPLE: ratings},
            metrics=(*METRICS, PEOPLE),
            significance=False,
        )
        yield found["scores"]


def tally_of(scores: Scores) -> Tally:
    tally = Tally()
    rated_systems = [row for row in scores.values() if PEOPLE in row and CHRF in row]
    for a, b in combinations(rated_systems, 2):
        for metric in METRICS:
            gap = a[metric] - b[metric]
            tally[metric, size_class(gap), gap * (a[PEOPLE] - b[PEOPLE]) > 0] += 1
    return tally


def counts_of(tally: Tally, metric: str) -> list[tuple[int, int]]:
    """For each size of gap, the pairs of systems and those on which people agreed."""
    sizes = range(len(SIZES))
    return [
        (tally[metric, n, True] + tally[metric, n, False], tally[metric, n, True]) for n in sizes
    ]


def write_counts(tally: Tally) -> None:
    lines = [
        '"""Written by `scripts/track_record.py`, from the ratings of WMT\'s annotators."""',
        "",
        "# For each size of gap: the pairs of systems, and those on which people agreed.",
        "COUNTS = {",
        *(f'    "{metric}": {counts_of(tally, metric)},' for metric in METRICS),
        "}",
    ]
    Path(track_record_counts.__file__).write_text("\n".join(lines) + "\n", "utf-8")


def print_table(by_year: Mapping[str, Tally]) -> None:
    """Each year is shown beside what the other three years would have promised for it."""

    def percents(tally: Tally, metric: str) -> list[str]:
        return [f"{100 * agreed / pairs:.0f}" for pairs, agreed in counts_of(tally, metric)]

    everything = sum(by_year.values(), Tally())
    for metric in METRICS:
        cells = zip(percents(everything, metric), counts_of(everything, metric), strict=True)
        row = " | ".join(f"{percent} ({pairs})" for percent, (pairs, _) in cells)
        print(f"| {described(metric).title} | {row} |")
    for metric in METRICS:
        for year, tally in by_year.items():
            both = zip(percents(tally, metric), percents(everything - tally, metric), strict=True)
            row = " | ".join(f"{found} / {promised}" for found, promised in both)
            print(f"| {described(metric).title}, {year} | {row} |")


if __name__ == "__main__":
    main()
