"""Checking that a translation keeps its placeholders, tags, links, addresses and handles."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

BAD_NESTING = "the nesting of its tags"
BAD_ORDER = "the order of %s and %d"
_LINK = (
    r"(?:https?://|www\.)[\w~:/?#@!$&*+,;=%.-]*[\w/=#-]"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w@%$])@\w{2,}"
)
_TAG = r"""</?(?:[A-Za-z][\w:.-]*|\d+)(?:\s+[^\s<>=]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>]+))*\s*/?>"""
# After a number, a percent sign is no placeholder: German has "100%ig".
_PRINTF = (
    r"(?<![\d%])%(?:\d+\$|\(\w+\))?(?:[-+#]?\d+)?(?:\.\d+)?(?:ll?|z)?"
    r"(?:[sd@]|[ifuxXeEgGc](?![A-Za-z]))"
)
_IN_BRACES = (
    r"\$[A-Z][A-Z_\d]+\$|\{\{-?\s*[\w.$-]+\s*\}\}|[$%#]?\{[\w.]*(?:[:!][^{}\s]*)?\}"
    r"|\{\w+,\s*(?:plural|select\w*|number|date|time)"
)
_PIECE = re.compile(f"(?P<link>{_LINK})|(?P<tag>{_TAG})|{_PRINTF}|{_IN_BRACES}", re.ASCII)
_SIGN_OF_A_PIECE = re.compile(r"[<{%@$]|://|www\.")
# HTML lets translators change these attributes.
_TRANSLATABLE = re.compile(r'\b(alt|title|placeholder|label|aria-label|value)="[^"]*"')
_ICU_CHOICE = re.compile(r"\{\w+,\s*(?:plural|select)")
_ICU_BRANCH = re.compile(r"(?<=[,}])\s*(?:offset:\d+\s*)?=?\w+\s*\{")
# XLIFF requires a translation to have these tags, even if a translation memory has dropped them.
_XLIFF_TAG = re.compile(r'</g>|<(?:g|x|bx|ex) id="[^"]*"/?>')
_POSITION = re.compile(r"(?<=^%)\d+\$")


class Markup:
    """The markup that one entry's source and references have."""

    def __init__(self, source: str, references: Sequence[str]) -> None:
        self._known = [text for text in (source, *references) if text]
        # A translation may number its placeholders, as in %2$s, in order to reorder them.
        self._has_positions = bool(self._known) and any(
            map(_POSITION.search, pieces_in(self._known[0]))
        )
        counts = [self._counted(text) for text in self._known]
        self._allowed = _union(counts)
        if source and references:
            self._required = counts[0] & _union(counts[1:])
            self._required |= Counter(filter(_XLIFF_TAG.fullmatch, counts[0].elements()))
        else:
            self._required = counts[0].copy() if counts else Counter()
            for others in counts[1:]:
                self._required &= others

    def damage_in(self, output: str) -> str:
        """Return the first piece of markup that the output has lost or invented, or "" if none.

        If the right pieces are wrongly arranged, return BAD_NESTING or BAD_ORDER.
        """
        found = self._counted(output)
        if not (found or self._required):
            return ""
        lost_or_invented = [*(self._required - found), *(found - self._allowed)]
        if lost_or_invented:
            return lost_or_invented[0]
        if not _tags_nest(output) and all(map(_tags_nest, self._known)):
            return BAD_NESTING
        # printf fills unnumbered placeholders in turn, so %s and %d must not change places.
        order = _printf_order(output)
        orders = [each for each in map(_printf_order, self._known) if len(each) == len(order)]
        if orders and order not in orders:
            return BAD_ORDER
        return ""

    def _counted(self, text: str) -> Counter[str]:
        pieces = pieces_in(text)
        if not self._has_positions:
            pieces = [_POSITION.sub("", piece) for piece in pieces]
        return Counter(pieces)


def pieces_in(text: str) -> list[str]:
    """Return the text's pieces of markup in order, with equivalent spellings made the same."""
    if not _SIGN_OF_A_PIECE.search(text):
        return []
    has_choices = _ICU_CHOICE.search(text)
    if has_choices:
        text = _ICU_BRANCH.sub(" ", text)
    pieces: list[str] = []
    for found in _PIECE.finditer(text):
        piece = _plain_tag(found[0]) if found["tag"] else found[0].replace(" ", "")
        # Repeating a link does no harm, and languages differ in their number of plural forms.
        counts_once = found["link"] or has_choices
        if not (counts_once and piece in pieces):
            pieces.append(piece)
    return pieces


def without_markup(text: str) -> str:
    return _PIECE.sub(" ", text) if _SIGN_OF_A_PIECE.search(text) else text


def _printf_order(text: str) -> list[str]:
    """Return the conversion letters of the unnumbered printf placeholders, such as "s" and "d"."""
    pieces = (piece for piece in pieces_in(text) if re.fullmatch(r"%[^($ {]*", piece))
    return [piece[-1] for piece in pieces]


def _plain_tag(tag: str) -> str:
    """Return the tag with uniform spaces and quotes, and "…" for each translatable attribute."""
    tag = re.sub(r"\s*=\s*", "=", " ".join(tag.split()))
    tag = re.sub(r"='([^']*)'", r'="\1"', tag)
    return re.sub(r" (?=/?>$)", "", _TRANSLATABLE.sub(r"\1=…", tag))


def _tags_nest(text: str) -> bool:
    """Return whether the text's tags nest properly, ignoring any never closed, such as <br>."""
    tags = [piece for piece in pieces_in(text) if piece.startswith("<") and piece[-2] != "/"]
    names = [re.split(r"[ >]", tag[1:])[0] for tag in tags]
    open_tags = []
    for name in names:
        if not name.startswith("/"):
            if f"/{name}" in names:
                open_tags.append(name)
        elif not open_tags or open_tags.pop() != name[1:]:
            return False
    return True


def _union(counts: Iterable[Counter[str]]) -> Counter[str]:
    most = Counter[str]()
    for each in counts:
        most |= each
    return most
