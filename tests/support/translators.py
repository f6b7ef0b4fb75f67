"""Writing translators' files. Each takes rows of a key, a source and a target."""

import json
from html import escape

from support.builders import write


def xliff(path, rows, target="de", documents=None, as_is=False):
    """With `as_is`, the texts are XML already."""
    text = str if as_is else escape
    files = {}
    for number, (key, source, translation) in enumerate(rows):
        unit = f"<source>{text(source)}</source><target>{text(translation)}</target>"
        name = documents[number] if documents else "strings"
        files.setdefault(name, []).append(f'<trans-unit id="{key}">{unit}</trans-unit>')
    body = "".join(
        f'<file original="{name}" source-language="en-US" target-language="{target}">'
        f"<body>{''.join(units)}</body></file>"
        for name, units in files.items()
    )
    namespace = "urn:oasis:names:tc:xliff:document:1.2"
    return write(path, f'<?xml version="1.0"?>\n<xliff xmlns="{namespace}">{body}</xliff>')


def xliff_2(path, rows, target="de"):
    units = "".join(
        f'<unit id="{key}"><segment><source>{escape(source)}</source>'
        f"<target>{escape(translation)}</target></segment></unit>"
        for key, source, translation in rows
    )
    opening = '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"'
    return write(path, f'{opening} trgLang="{target}"><file id="f">{units}</file></xliff>')


def tmx(path, rows, target="de", encoding="utf-8"):
    """A row's target may be a dict of translations, keyed by their languages."""
    units = []
    for key, source, translation in rows:
        texts = {"EN-US": source} | (
            translation if isinstance(translation, dict) else {target: translation}
        )
        variants = (
            f'<tuv xml:lang="{code}"><seg>{escape(x)}</seg></tuv>' for code, x in texts.items()
        )
        units.append(f'<tu tuid="{key}">{"".join(variants)}</tu>')
    opening = f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">'
    text = (
        f'{opening}<tmx version="1.4"><header srclang="en-US"/><body>{"".join(units)}</body></tmx>'
    )
    return write(path, text.encode(encoding))


def po(path, rows, target="de"):
    def quoted(text):
        return json.dumps(text, ensure_ascii=False)

    header = f'msgid ""\nmsgstr ""\n"Language: {target}\\n"\n"PO-Revision-Date: some day\\n"\n'
    entries = (f'msgctxt "{k:0>3}"\nmsgid {quoted(s)}\nmsgstr {quoted(t)}\n' for k, s, t in rows)
    return write(path, "\n".join([header, *entries]))


def strings(path, rows):
    return write(path, json.dumps({"app": {f"{key:0>3}": text for key, _, text in rows}}))


def subtitles(path, rows):
    is_srt = str(path).endswith(".srt")
    cues = [] if is_srt else ["WEBVTT\n"]
    for key, _, text in rows:
        start = f"{int(key) // 60:02}:{int(key) % 60:02}:00{',' if is_srt else '.'}"
        lines = text.replace(" ", "\n", 1)
        cues.append(f"{key}\n{start}000 --> {start}900\n{lines}\n")
    return write(path, "\n".join(cues))
