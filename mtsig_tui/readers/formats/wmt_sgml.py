"""The SGML of NIST and of WMT until 2020. It is seldom well-formed, so it is read tag by tag."""

import re
from html import unescape

from mtsig_tui.errors import InputError
from mtsig_tui.phrases import quoted
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.marked_up import MarkedUpTexts

_SIDES = {"srcset": "src", "refset": "ref", "tstset": "hyp"}
_OPENS = re.compile(r"\s*(?:<[?!][^>]*>\s*|<mteval>\s*)*<(?:src|ref|tst)set\b", re.IGNORECASE)
_TAG = re.compile(r"<(srcset|refset|tstset|doc|seg)\b([^>]*)>", re.IGNORECASE)
_END = re.compile(r"</seg\s*>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos);")
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>/]+))""")


def accepts(content: Content) -> bool:
    return bool(_OPENS.match(content.text))


def read(content: Content) -> RunsByKey:
    text, texts, position = content.text, MarkedUpTexts(), 0
    side, whole, document = "", dict[str, str](), dict[str, str]()
    while tag := _TAG.search(text, position):
        name, position = tag[1].lower(), tag.end()
        attributes = {key.lower(): "".join(value) for key, *value in _ATTRIBUTE.findall(tag[2])}
        if name in _SIDES:
            side, whole = _SIDES[name], attributes
        elif name == "doc":
            document = {**whole, **attributes}
        else:
            place = (document.get("docid", ""), attributes.get("id", ""))
            segment = ""
            if not tag[2].endswith("/"):
                end = _END.search(text, position)
                segment, position = (
                    (text[position : end.start()], end.end()) if end else ("<seg ", len(text))
                )
            if "<seg " in segment:
                raise InputError(f"segment {quoted(':'.join(place))} is never closed")
            who = document.get("refid") or document.get("sysid", "")
            segment = _ENTITY.sub(lambda entity: unescape(entity[0]), segment).strip()
            pair = "-".join(filter(None, [whole.get("srclang"), whole.get("trglang")]))
            texts.add(
                pair if "any" not in pair else "",
                side,
                who,
                place,
                segment,
                document.get("genre", ""),
            )
    return texts.runs(content.stem)
