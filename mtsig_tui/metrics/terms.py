"""The share of the required terms that the outputs use."""

import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from importlib.metadata import version
from typing import Self

import numpy as np

from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.scores import Signature
from mtsig_tui.data.terms import Glossary, Term
from mtsig_tui.messages import Message, Option
from mtsig_tui.metrics import languages
from mtsig_tui.metrics.base import BuiltIn, Setup, Step, UnavailableError
from mtsig_tui.metrics.language_names import is_covered, name_of, pair_in
from mtsig_tui.metrics.markup import without_markup
from mtsig_tui.metrics.registry import TERMS, described
from mtsig_tui.metrics.term_matching import TermFinder, TermMatcher
from mtsig_tui.phrases import listed

_ENTRIES_AT_A_TIME = 100
_SAMPLE = 2000  # How many entries are read to identify the glossary's columns.


class TermRate(BuiltIn):
    """The share of the required terms that the outputs use.

    A row holds how many of the entry's terms the output uses, and how many terms the entry has.
    """

    info = described(TERMS)
    width = 2
    # Set by `prepare`: each entry's required terms, and the missing terms by run and entry.
    required: Sequence[Sequence[Term]] = ()
    missing: Sequence[Sequence[Sequence[Term]]] = ()

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        return cls()

    @classmethod
    def skip_reason(cls, name: str, setup: Setup) -> str:
        runs = setup.pairing.runs
        if lacking := setup.lacking(lambda entries: entries.outputs):
            return f"no output text in {lacking}"
        if not any(run.glossary or run.entries.terms for run in runs):
            return Message("there is no glossary; name one with ", Option("glossary"))
        if any(run.glossary for run in runs) and not setup.pairing.sources:
            return Message("a glossary needs the source texts; name them with ", Option("source"))
        return ""

    def prepare(self, setup: Setup) -> Generator[Step, None, None]:
        pairing = setup.pairing
        source, target = _languages_of(pairing, setup.target_lang)
        glossary = next((run.glossary for run in pairing.runs if run.glossary), ())
        matcher = TermMatcher(target or _language_of(_translations(pairing)))
        settings = f"terms:entries|stem:{matcher.stemmer}"
        if glossary:
            source_matcher = TermMatcher(source or _language_of(pairing.sources or ()))
            targets = _terms_of(glossary, pairing, target)
            finder = TermFinder(targets, source_matcher)
            required = []
            for text in pairing.sources or ():
                found = finder.terms_in(without_markup(text))
                required.append([Term(term, tuple(targets[term])) for term in found])
            self.required = required
            settings = f"terms:glossary|stem:{source_matcher.stemmer}-{matcher.stemmer}"
        else:
            columns = [run.entries.terms for run in pairing.runs if run.entries.terms]
            self.required = [sorted(set().union(*each)) for each in zip(*columns, strict=True)]
        self.info = described(
            TERMS, signature=Signature(f"{settings}|snowball:{version('snowballstemmer')}")
        )
        missing: list[list[list[Term]]] = [[] for _ in pairing.runs]
        outputs = [run.scored_outputs() for run in pairing.runs]
        for entry, terms in enumerate(self.required):
            if entry % _ENTRIES_AT_A_TIME == 0:
                yield Step(entry, len(pairing))
            for texts, lacking in zip(outputs, missing, strict=True):
                lacking.append([t for t in terms if not matcher.has_any(texts[entry], t.targets)])
        self.missing = missing

    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        n_missing = np.array([list(map(len, by_entry)) for by_entry in self.missing])
        n_terms = np.broadcast_to(list(map(len, self.required)), n_missing.shape)
        return np.stack([n_terms - n_missing, n_terms], axis=-1, dtype=np.float64)

    def formula(self, sums: Floats) -> Floats:
        return ratio(sums[..., 0], sums[..., 1])


def _languages_of(pairing: Pairing, asked: str | None) -> tuple[str, str]:
    """Return the source and target languages, each "" if it is unknown.

    They come from the user's option, the runs' files or the test set's name, in that order.
    """
    runs = pairing.runs
    named = [pair_in(run.test_set) for run in runs]
    sources = [*(run.source_language for run in runs), *(source for source, _ in named)]
    targets = [asked, *(run.target_code or run.target_language for run in runs)]
    targets += (target for _, target in named)
    return next(filter(None, sources), ""), next(filter(None, targets), "")


def _language_of(texts: Sequence[str]) -> str:
    """Return the texts' language, or "". A sample is joined, as one text may be too short."""
    return languages.language_of(" ".join(texts[:: len(texts) // 30 + 1])) or ""


def _translations(pairing: Pairing) -> Sequence[str]:
    """Return texts in the target language: the references, or else one run's outputs."""
    references = [texts[0] for texts in pairing.references or () if texts]
    return references or min(run.scored_outputs() for run in pairing.runs)


def _terms_of(glossary: Glossary, pairing: Pairing, language: str) -> dict[str, list[str]]:
    """Return each source term's translations into `language`.

    The source column is the one with the most terms in the sources. The target column is chosen by
    its heading, and then by how many of its terms are in the translations.
    """
    headings = list(dict.fromkeys(heading for row in glossary for heading in row))
    sources = " ".join((pairing.sources or ())[:_SAMPLE]).lower()
    outputs = (text for run in pairing.runs for text in run.scored_outputs()[:_SAMPLE])
    translations = " ".join([*_translations(pairing)[:_SAMPLE], *outputs]).lower()

    def n_found(terms: Iterable[str], text: str) -> int:
        return sum(
            term.lower() in text for term in set(terms) if len(term) > 1 or not term.isascii()
        )

    def n_in_sources(heading: str) -> int:
        return n_found((row.get(heading, "") for row in glossary), sources)

    source = max(headings, key=n_in_sources)
    rows = [row for row in glossary if source in row]
    others = [name for name in headings if name != source]
    fitting = [name for name in others if language and _names_the_language(name, language)]
    fitting = fitting or [name for name in others if not (language and is_covered(name))]
    if not fitting:
        raise UnavailableError(f"Terms (the glossary has {listed(others, 8)}, but not {language})")
    used = [row for row in rows if row[source].lower() in sources]

    def fit_as_target(heading: str) -> tuple[bool, int]:
        is_exact = heading.lower().replace("-", "_") == language.lower()
        return is_exact, n_found((row.get(heading, "") for row in used), translations)

    target = max(fitting, key=fit_as_target)
    terms = defaultdict(list)
    for row in rows:
        if target in row:
            terms[row[source].lower()].append(row[target])
    return terms


def _names_the_language(heading: str, language: str) -> bool:
    return _base_language(heading) == _base_language(language)


def _base_language(label: str) -> str:
    """Return a language's lower-case name without its region or script: "german" for `de-AT`."""
    first_part = re.split(r"[-_ (]", label.lower())[0]
    return name_of(first_part).lower()
