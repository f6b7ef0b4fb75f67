"""Translators' files: XLIFF, TMX, PO, and JSON of keys and strings."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mtsig_tui.data.model import JsonObject, Run
from mtsig_tui.data.systems import numbered
from mtsig_tui.data.values import line_numbers
from mtsig_tui.errors import InputError
from mtsig_tui.io.content import Content, parse_xml
from mtsig_tui.io.formats.text import NeedsReferenceError
from mtsig_tui.io.rows import EntryRow, Rows, entries_in, keyed
from mtsig_tui.io.tables.roles import column_name, known_names
from mtsig_tui.messages import Option
from mtsig_tui.records import replace

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

LOCALISATION_SUFFIXES = (
    *(".xlf", ".xliff", ".mxliff", ".sdlxliff", ".mqxliff"),
    *(".tmx", ".po", ".srt", ".vtt"),
)
_ROOT = r"(?s)\W{0,4}(?:<\?.*?\?>\s*|<!.*?>\s*|\]>\s*)*+<(?:\w+:)?"
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_MEMSOURCE = "{http://www.memsource.com/mxlf/2.0}"
_PO_HEADER = re.compile(r'(?m)^(?:#.*\n)*(?<!"\n)msgid ""\s*msgstr ".*(?:\s*".*)*')
_AROUND_TEXT = ("g", "hi")
# Each inline tag is spelt as in XLIFF 1.2, so that files of both versions can be compared.
_USUAL_NAMES = {"pc": "g", "ph": "x", "sc": "bx", "bpt": "bx", "ec": "ex", "ept": "ex"}
_NO_MARKUP = ("mrk", "sm", "em")  # These are bookmarks of the translator's tool, not formatting.


def is_xml_of_translators(content: Content) -> bool:
    return is_xliff(content) or is_tmx(content)


def _has_root(content: Content, name: str) -> bool:
    """Return whether the file is XML whose root element is `name`.

    It looks at the bytes and not the text, because XML declares its encoding, which is often
    UTF-16.
    """
    start = content.data[:8192].replace(b"\0", b"").decode("ascii", "replace")
    return bool(re.match(rf"{_ROOT}{name}[\s>]", start))


# XLIFF 1.2 and 2.


def is_xliff(content: Content) -> bool:
    return _has_root(content, "xliff")


def read_xliff(content: Content) -> list[Rows]:
    """Read an XLIFF file as one `Rows` for each language pair. Each `file` is a document."""
    root = parse_xml(content)
    by_pair: dict[tuple[str, str], list[EntryRow]] = defaultdict(list)
    files = root.findall("{*}file")
    names = numbered([file.get("original") or file.get("id") or "file" for file in files])
    for file, name in zip(files, names, strict=True):
        source = file.get("source-language") or root.get("srcLang") or ""
        target = file.get("target-language") or root.get("trgLang") or ""
        by_pair[source, target] += (row._replace(document=name) for row in _units_in(file))
    parts = {}
    for (source, target), rows in by_pair.items():
        if rows:
            part = _keyed_rows(content, _with_drafts(rows), source, target)
            parts[part.proposal.test_set] = part
    if not parts:
        raise InputError("the XLIFF file has no translation units. Check that it is the right file")
    return keyed(parts)


def _units_in(parent: "Element") -> Iterator[EntryRow]:
    for child in parent:
        name = _name_of(child)
        if child.get("translate") == "no":
            continue
        if name in ("body", "group"):
            yield from _units_in(child)
        elif name == "trans-unit":
            # Memsource begins each id with that of its job.
            key = child.get("resname") or re.sub(r"^\w{12,}_dc\d+:", "", child.get("id", ""))
            yield from _entry_of(child, key)
        elif name == "unit":
            key = child.get("name") or child.get("id", "")
            segments = child.findall("{*}segment")
            for number, segment in enumerate(segments, start=1):
                yield from _entry_of(segment, f"{key}.{number}" if len(segments) > 1 else key)


def _entry_of(unit: "Element", key: str) -> Iterator[EntryRow]:
    source, target = (_text_of(unit.find(f"{{*}}{side}")) for side in ("source", "target"))
    drafts = (_text_of(each.find("{*}target")) for each in _machine_translations(unit))
    if source or target:
        yield EntryRow(key, target, source=source, others={"draft": next(filter(None, drafts), "")})


def _machine_translations(unit: "Element") -> Iterator["Element"]:
    """Yield the unit's `alt-trans` elements that hold a draft for the translator to edit.

    These are machine translations and, in Memsource, also full matches from a translation memory.
    """
    is_from_memsource = any(name.startswith(_MEMSOURCE) for name in unit.attrib)
    for proposal in unit.iterfind("{*}alt-trans"):
        is_full_match = is_from_memsource and proposal.get("match-quality") == "1.0"
        if is_full_match or proposal.get("origin", "").lower() in ("machine-trans", "mt"):
            yield proposal


def _with_drafts(rows: Sequence[EntryRow]) -> list[EntryRow]:
    """Return the rows with each machine draft as the output, and the target as its post-edit.

    The targets stay the outputs unless most rows have a draft and at least one draft was edited.
    """
    drafts = [row.others["draft"] for row in rows]
    plain = [row._replace(others={}) for row in rows]
    is_edited = any(draft and draft != row.output for draft, row in zip(drafts, rows, strict=True))
    if not is_edited or 2 * sum(map(bool, drafts)) <= len(rows):
        return plain
    return [_with_draft(row, draft) for row, draft in zip(plain, drafts, strict=True)]


def _with_draft(row: EntryRow, draft: str) -> EntryRow:
    if not draft:
        return row
    return row._replace(output=draft, post_edit=row.output or "")


def _text_of(element: "Element | None") -> str:
    """Return an element's text with its inline tags, or "" if there is no element."""
    return "" if element is None else _inner_text(element).strip()


def _inner_text(element: "Element") -> str:
    pieces = [element.text or ""]
    for child in element:
        name = _USUAL_NAMES.get(_name_of(child), _name_of(child))
        opening = f'{name} id="{child.get("id")}"' if child.get("id") else name
        if name in _NO_MARKUP:
            pieces.append(_inner_text(child))
        elif name in _AROUND_TEXT:
            pieces.append(f"<{opening}>{_inner_text(child)}</{name}>")
        elif name == "cp":
            pieces.append(chr(int(child.get("hex", "FFFD"), 16)))
        else:  # The tag may hold markup from the original file, such as <b> or %s.
            code = "".join(child.itertext())
            pieces.append(code if code.startswith(("<", "%", "{", "$")) else f"<{opening}/>")
        pieces.append(child.tail or "")
    return "".join(pieces)


def _name_of(element: "Element") -> str:
    return element.tag.rpartition("}")[2]


# TMX.


def is_tmx(content: Content) -> bool:
    return _has_root(content, "tmx")


def read_tmx(content: Content) -> list[Rows]:
    """Read a TMX file as one `Rows` for each target language."""
    root = parse_xml(content)
    units = [(unit.get("tuid", ""), _by_language(unit)) for unit in root.iterfind(".//{*}tu")]
    counts = Counter(language for _, texts in units for language in texts)
    if len(counts) < 2:
        raise InputError(
            "the TMX file has no units in two languages. Check that it is the right file"
        )
    header = root.find("{*}header")
    source = language_code(header.get("srclang", "") if header is not None else "")
    if source not in counts:  # The header may say "*all*". Then take the units' first language.
        source = next(iter(counts))
    parts = {}
    for target in counts.keys() - {source}:
        rows = [
            EntryRow(key, texts[target], source=texts[source])
            for key, texts in units
            if source in texts and target in texts
        ]
        if rows:
            parts[target] = _keyed_rows(content, rows, source, target)
    return keyed(dict(sorted(parts.items())))


def _by_language(unit: "Element") -> dict[str, str]:
    variants = unit.findall("{*}tuv")
    languages = (language_code(each.get(_XML_LANG) or each.get("lang", "")) for each in variants)
    texts = (_text_of(each.find("{*}seg")) for each in variants)
    return dict(zip(languages, texts, strict=True))


# gettext's PO.


def is_po(content: Content) -> bool:
    starts = Counter(re.findall(r'(?m)^(msgid|msgstr)(?:\[\d+\])? +"', "\n".join(content.head)))
    return len(starts) == 2 or (content.suffix == ".po" and bool(starts))


def read_po(content: Content) -> list[Rows]:
    from babel.messages.pofile import PoFileError, read_po

    # Babel refuses odd dates in a header, and plural forms that the header does not announce.
    forms = [int(number) + 1 for number in re.findall(r"(?m)^msgstr\[(\d)\]", content.text)]
    header = f'msgid ""\nmsgstr "Plural-Forms: nplurals={max(forms, default=2)}; plural=0;"\n\n'
    text = header + _PO_HEADER.sub("", content.text, count=1)
    language = re.search(r'"Language: *([\w-]+)', content.text)
    try:
        catalogue = read_po(io.StringIO(text), ignore_obsolete=True, abort_invalid=True)
    except (PoFileError, ValueError, LookupError) as error:
        raise InputError(f"not a valid PO file ({error})") from None
    rows = []
    for message in list(catalogue)[1:]:  # The first is the header.
        sources = [message.id] if isinstance(message.id, str) else list(message.id)
        translation = message.string or ""
        targets = list(translation) if message.pluralizable else [str(translation)]
        key = f"{message.context}|{sources[0]}" if message.context else sources[0]
        # A translation that is marked as fuzzy has not been approved.
        is_unapproved = message.fuzzy and content.options.role == "reference"
        for form, target in enumerate(targets):
            name = f"{key} [{form}]" if message.pluralizable else key
            source = sources[min(form, len(sources) - 1)]
            rows.append(EntryRow(name, "" if is_unapproved else target, source=source))
    return [_keyed_rows(content, rows, "", language[1] if language else "")]


# JSON of keys and strings.


def is_json_of_strings(content: Content) -> bool:
    document = content.json_object
    known = known_names(content.options.columns)
    fields = {name for name in document if column_name(name) in known}
    if not document or (len(fields) > 1 and len(document) < 10):  # It is one row of a table.
        return False
    for value in document.values():
        if isinstance(value, list) and any(isinstance(row, dict) for row in value):
            return False
    leaves = [leaf for _, leaf in _leaves(document, "")]
    texts = [leaf for leaf in leaves if isinstance(leaf, str)]
    n_phrases = sum(" " in text or not text.isascii() for text in texts)
    return len(texts) > max(0.95 * len(leaves), 2) and 5 * n_phrases > len(texts)


def read_json_of_strings(content: Content) -> list[Rows]:
    if not content.could_be_text:
        raise NeedsReferenceError(
            "this file of translated strings needs a reference. Name one with ", Option("ref")
        )
    document = content.json_object
    [(root, members), *others] = document.items()
    language = ""
    if not others and isinstance(members, dict) and re.fullmatch(r"[a-z]{2}([-_]\w{2,4})?", root):
        language, document = root, members  # Rails puts a file's strings under their language.
    rows = [EntryRow(key, leaf) for key, leaf in _leaves(document, "") if isinstance(leaf, str)]
    return [_keyed_rows(content, rows, "", language)]


def _leaves(value: object, key: str) -> Iterator[tuple[str, object]]:
    """Yield the dotted path and the value of each leaf of a JSON value.

    The notes for translators in Chrome's and ARB's files are left out.
    """
    if isinstance(value, dict) and key and _is_a_message_with_notes(value):
        value = value["message"]
    if not isinstance(value, dict | list):
        yield key, value
        return
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for name, member in members:
        if not str(name).startswith("@"):
            yield from _leaves(member, f"{key}.{name}" if key else str(name))


def _is_a_message_with_notes(value: JsonObject) -> bool:
    has_text = isinstance(value.get("message"), str)
    return has_text and value.keys() <= {"message", "description", "placeholders"}


# What these formats have in common.


def language_code(tag: str) -> str:
    """Return the shortest equivalent language tag: `de` for `de-DE`, but `pt_PT` for `pt-PT`."""
    from babel.core import get_global

    language, *details = re.split("[-_]", tag.strip())
    usual = get_global("likely_subtags").get(language.lower(), "").lower().split("_")[1:]
    details = [each.upper() if len(each) < 4 else each.title() for each in details]
    return "_".join([language.lower(), *(each for each in details if each.lower() not in usual)])


def _keyed_rows(content: Content, rows: Sequence[EntryRow], source: str, target: str) -> Rows:
    source, target = language_code(source).partition("_")[0], language_code(target)
    keys = [row.id for row in rows]
    if len(set(keys)) < len(keys):  # The ids may restart in each document.
        keys = [f"{row.document}:{row.id}" if row.document else row.id for row in rows]
    has_keys = all(row.id for row in rows)
    entries = replace(entries_in(rows), ids=numbered(keys) if has_keys else line_numbers(len(rows)))
    if not any(entries.outputs or ()):
        entries = replace(entries, outputs=None)
    name = _system_name(content, target)
    test_set = "-".join(filter(None, [source, target])) if target else ""
    run = Run(name, name, entries, test_set=test_set, declares_test_set=bool(test_set))
    run = replace(run, source_language=source, target_code=target, is_keyed=True)
    return Rows(replace(run, numbered_by_position=not has_keys))


def _system_name(content: Content, language: str) -> str:
    """Return the file's name without its language, so a system has one name in all languages."""
    code = re.escape(language.partition("_")[0])
    languages = (
        r"(?i)(?:^|[._ -]+)(?:[a-z]{2}(?:-[a-z]{2})?[-_])?"
        rf"{code}(?:[-_](?:[a-z]{{2}}|han[st]|\d{{3}}))?(?=$|[._ -])"
    )
    name = re.sub(languages, "", content.stem, count=1).strip("._ -") if code else content.stem
    return name or content.folder
