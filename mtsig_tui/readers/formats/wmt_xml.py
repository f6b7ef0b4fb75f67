"""WMT's XML, from 2021: documents that hold a source, references and systems' outputs."""

import re
from xml.etree.ElementTree import Element, ParseError

from mtsig_tui.errors import InputError, NotARunError
from mtsig_tui.readers.content import PLAIN_TEXT_HINT, Content, RunsByKey
from mtsig_tui.readers.marked_up import MarkedUpTexts

_OPENS_LIKE_XML = re.compile(r"\s*<(?:\?xml|!DOCTYPE|dataset\b)")


def accepts(content: Content) -> bool:
    return bool(_OPENS_LIKE_XML.match(content.text))


def read(content: Content) -> RunsByKey:
    root = _parse(content.text)
    if root.tag != "dataset":
        raise NotARunError(
            f"this is XML, but not WMT's, whose root is <dataset>; {PLAIN_TEXT_HINT}"
        )
    documents = [
        document
        for document in root.iter("doc")
        if not document.get("testsuite")
        or document.find("ref") is not None  # These have no reference.
    ]
    sides = [side for document in documents for side in document]
    pairs = {
        _pair(document, side) for document in documents for side in document if side.tag != "src"
    }
    texts = MarkedUpTexts()
    for document in documents:
        name = document.get("id", "")
        for side in document:
            who = side.get("system" if side.tag == "hyp" else "translator", "")
            for pair in [_pair(document, side)] if side.tag != "src" else pairs or [""]:
                for segment in side.iter("seg"):
                    text = "".join(segment.itertext())
                    texts.add(
                        pair,
                        side.tag,
                        who,
                        (name, segment.get("id", "")),
                        text,
                        document.get("domain", ""),
                    )
    if not sides:
        raise InputError("it has no documents")
    return texts.runs(content.stem)


def _parse(text: str) -> Element:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root: Element = ElementTree.fromstring(text.lstrip())
    except DefusedXmlException:
        raise InputError("its XML declares entities, which mtsig does not expand") from None
    except ParseError as error:
        raise InputError(f"not well-formed XML ({error}); {PLAIN_TEXT_HINT}") from None
    return root


def _pair(document: Element, side: Element) -> str:
    languages = (
        each.get("lang") or each.get("language")
        for each in (document.find("src"), side)
        if each is not None
    )
    return "-".join(filter(None, languages))
