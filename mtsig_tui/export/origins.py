"""Where a run came from and how it was read, as saved files record it."""

from pathlib import Path

from mtsig_tui.data.model import InputFile, Provenance, RunKey
from mtsig_tui.export import schema
from mtsig_tui.options.reading import ReadOptions


def saved_run(label: str, provenance: Provenance | None) -> schema.JsonRun:
    if provenance is None:
        return schema.JsonRun(label=label)
    options = provenance.options
    read_with = schema.ReadWith(
        key=provenance.key,
        references=list(map(str, options.references)),
        source=str(options.source) if options.source else None,
        docs=str(options.documents) if options.documents else None,
        encoding=options.encoding,
        columns=options.columns,
        scores=tuple((name, str(path)) for name, path in options.scores),
        plain_text=options.plain_text,
        rows=options.rows,
        missing=options.missing,
        resegment=options.resegment,
        within=options.within,
        glossary=str(options.glossary) if options.glossary else None,
        post_edits=str(options.post_edits) if options.post_edits else None,
        other_references=provenance.other_references,
        companions=[schema.JsonFile(str(file.path), file.sha256) for file in provenance.set_files],
    )
    file = provenance.file
    return schema.JsonRun(label=label, path=str(file.path), sha256=file.sha256, read_with=read_with)


def provenance_of(run: schema.JsonRun, place: RunKey) -> Provenance | None:
    given = run.read_with
    if not (given and run.path and run.sha256):
        return None
    options = ReadOptions(
        references=tuple(map(Path, given.references)),
        source=Path(given.source) if given.source else None,
        documents=Path(given.docs) if given.docs else None,
        encoding=given.encoding,
        columns=given.columns,
        scores=tuple((name, Path(path)) for name, path in given.scores),
        plain_text=given.plain_text,
        rows=given.rows,
        missing=given.missing,
        resegment=given.resegment,
        within=given.within,
        glossary=Path(given.glossary) if given.glossary else None,
        post_edits=Path(given.post_edits) if given.post_edits else None,
        without_references=not given.references,
    )
    set_files = tuple(InputFile(Path(file.path), file.sha256) for file in given.companions)
    return Provenance(
        InputFile(Path(run.path), run.sha256),
        options,
        set_files,
        given.key,
        place,
        other_references=given.other_references,
    )
