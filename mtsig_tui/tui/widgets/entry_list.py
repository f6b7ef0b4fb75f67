"""The entries of two runs, a line each."""

import math
from collections.abc import Sequence

from textual.content import Content

from mtsig_tui import figures
from mtsig_tui.present.safety import elided
from mtsig_tui.tui import text
from mtsig_tui.tui.entry_search import Matches
from mtsig_tui.tui.widgets.row_list import RowList

_LONGEST_ID = 16
_FAVOURED = {1: "A", -1: "B", 0: ""}


class EntryList(RowList):
    def __init__(self) -> None:
        super().__init__()
        self.matches: Matches | None = None
        self._widths: list[int] = []

    @property
    def highlighted(self) -> int | None:
        return int(self.matches.entries[self.cursor]) if self.matches and self.row_count else None

    def show(self, matches: Matches | None) -> None:
        """The cursor stays on its entry as long as the question is the same."""
        cursor = 0
        if matches and self.matches and matches.query == self.matches.query:
            cursor = next(iter((matches.entries == self.highlighted).nonzero()[0].tolist()), 0)
        self.matches = matches
        if matches:
            score = matches.decimals + 4
            longest_id = min(max(map(len, matches.near.pairing.ids)), _LONGEST_ID)
            self._widths = [max(longest_id, 3), score, score, max(score + 2, 8), 3]
        self.set_rows(len(matches.entries) if matches else 0, cursor)

    def draw_heading(self, width: int) -> Sequence[Content]:
        assert self.matches
        by_influence = self.matches.query.by_influence
        cells: list[Content | str] = [
            "id" if by_influence else text.styled("id↑", "bold $foreground"),
            *(text.styled(side, f"bold {text.SIDES[side]}") for side in "AB"),
            text.styled("Without↓", "bold $foreground") if by_influence else "Without",
            "Win",
            "Source" if self.matches.near.pairing.sources else "",
        ]
        return [self._line(cells, width)]

    def heading_clicked(self, x: int) -> None:
        self.app.simulate_key("o")

    def draw_row(self, row: int, width: int) -> Content:
        assert self.matches
        pairing, effects = self.matches.near.pairing, self.matches.effects
        entry = int(self.matches.entries[row])
        decimals = self.matches.decimals
        side = _FAVOURED[int(effects.favour[entry])]
        references = pairing.references[entry] if pairing.references else ()
        gist = pairing.sources[entry] if pairing.sources else next(iter(references), "")
        cells: list[Content | str] = [
            elided(pairing.ids[entry], self._widths[0]),
            *(
                figures.NO_VALUE if math.isnan(score) else figures.format_score(score, decimals)
                for score in effects.own_scores[:, entry].tolist()
            ),
            figures.format_influence(float(effects.delta_change[entry]), decimals),
            text.styled(side, f"bold {text.SIDES.get(side, '')}"),
            text.styled(gist[:width], text.MUTED),
        ]
        return self._line(cells, width)

    def _line(self, cells: Sequence[Content | str], width: int) -> Content:
        return text.columns(cells, [*self._widths, text.width_left(width, self._widths)], "rrrrcl")
