"""What WMT's XML and SGML have in common: sides whose segments are known by document and id."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import quoted
from mtsig_tui.readers.content import RunsByKey
from mtsig_tui.readers.segments import Segment, run_of
from mtsig_tui.runs.model import Run

Spot = tuple[str, str]


class MarkedUpTexts:
    def __init__(self) -> None:
        # By language pair, side (src, ref or hyp) and translator or system.
        self._sides: dict[tuple[str, str, str], dict[Spot, str]] = defaultdict(dict)
        self._domains: dict[str, str] = {}

    def add(self, pair: str, side: str, who: str, place: Spot, text: str, domain: str) -> None:
        texts = self._sides[pair, side, who]
        if place in texts:
            raise InputError(f"{who or side} has the segment {quoted(':'.join(place))} twice")
        texts[place] = text
        self._domains[place[0]] = domain

    def runs(self, default_name: str) -> RunsByKey:
        """Each system's outputs; then, without outputs, each reference, to be named by its key."""
        pairs = dict.fromkeys(pair for pair, _, _ in self._sides)
        runs: dict[str | None, Run] = {}
        for pair in pairs:
            sources = dict(chain(*(texts.items() for texts in self._of(pair, "src").values())))
            references, outputs = self._of(pair, "ref"), self._of(pair, "hyp")
            suffix = f"::{pair}" * (len(pairs) > 1)
            for system, texts in outputs.items():
                segments = self._segments(texts, texts, sources, references.values())
                runs[system + suffix or None] = run_of(system or default_name, segments, pair)
            if not outputs or references:
                places = dict.fromkeys(chain(*references.values())) or sources
                choices = {
                    "": [*references.values()],
                    **{who: [t] for who, t in references.items()},
                }
                for who, chosen in choices.items():
                    segments = self._segments(places, {}, sources, chosen)
                    runs.setdefault(f"ref{who}{suffix}", run_of(who or "ref", segments, pair))
        if not runs:
            raise InputError("it has no segments")
        return runs

    def _of(self, pair: str, side: str) -> dict[str, dict[Spot, str]]:
        return {key[2]: texts for key, texts in self._sides.items() if key[:2] == (pair, side)}

    def _segments(
        self,
        places: Iterable[Spot],
        outputs: Mapping[Spot, str],
        sources: Mapping[Spot, str],
        references: Collection[Mapping[Spot, str]],
    ) -> list[Segment]:
        return [
            Segment(
                ":".join(place),
                outputs.get(place),
                tuple(texts.get(place, "") for texts in references),
                sources.get(place, ""),
                document=place[0],
                domain=self._domains[place[0]],
            )
            for place in places
        ]
