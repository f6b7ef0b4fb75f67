"""Tools that write rows of fields: how to recognise their files, and each field's role."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from mtsig_tui import limits
from mtsig_tui.data.model import JsonObject
from mtsig_tui.data.scores import Direction
from mtsig_tui.errors import InputError
from mtsig_tui.io.content import Content, parse_json
from mtsig_tui.io.formats.pearmut import is_pearmut, pearmut_rows
from mtsig_tui.io.rows import Rows
from mtsig_tui.io.tables.sheet import sheet_of_objects
from mtsig_tui.records import Record, field, replace


class Tool(Record):
    """How to recognise and read the files of one tool."""

    name: str  # What the tool's files are called, such as "a log of Inspect".
    wrote: Callable[[JsonObject], bool]  # Given a file's first row, whether this tool wrote it.
    roles: Mapping[str, str]  # The field for each role. The user's `--column` overrides it.
    # Turns the file's rows into one row for each entry, if they are not that already.
    rows: Callable[[Iterable[Any]], Iterable[JsonObject]] = iter
    system: Callable[[Content], str] = lambda content: content.stem
    test_set: Callable[[Content], str] = lambda _: ""
    directions: Mapping[str, Direction] = field(default_factory=dict)

    def accepts(self, content: Content) -> bool:
        return self.wrote(content.first_row)

    def read(self, content: Content) -> list[Rows]:
        return [self.rows_in(content.rows(), content)]

    def rows_in(self, objects: Iterable[Any], content: Content) -> Rows:
        try:
            sheet = sheet_of_objects(self.rows(objects))
        except (LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"the file starts like {self.name}, but a field is missing or of the wrong kind "
                f"({error}). Check that the file is complete"
            ) from None
        test_set = self.test_set(content)
        rows = Rows.of_sheet(self.system(content), sheet)
        rows = rows.about(test_set=test_set, declares_test_set=bool(test_set))
        return replace(rows, roles=self.roles, directions=self.directions)


def has_keys(*keys: str) -> Callable[[JsonObject], bool]:
    return lambda row: row.keys() >= set(keys)


def _llama_factory_system(content: Content) -> str:
    return content.folder if content.stem == "generated_predictions" else content.stem


def _lighteval_rows(rows: Iterable[Any]) -> Iterator[JsonObject]:
    for row in rows:
        document, response = row["doc"], row["model_response"]
        golds = [document["choices"][n] for n in _as_list(document["gold_index"])]
        texts = response.get("text_post_processed") or response["text"]
        if not texts:
            raise InputError(
                "the task in this log generates no text, so there is no translation to score. Use "
                "the log of a translation task"
            )
        references = [text.strip() for gold in golds for text in _as_list(gold)]
        yield {**row, "output": texts[0].strip(), "gold": references}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


# `details/MODEL/DATE/details_TASK_DATE.parquet`
_LIGHTEVAL_NAME = re.compile(r"details_(.+)_(\d{4}-\d\d-\d\dT[\d.:-]+)")


def _lighteval_system(content: Content) -> str:
    name = _LIGHTEVAL_NAME.fullmatch(content.stem)
    if name and content.folder == name[2]:
        return content.file.path.parents[1].name
    return content.folder if name else content.stem


def _lighteval_task(content: Content) -> str:
    name = _LIGHTEVAL_NAME.fullmatch(content.stem)
    return name[1] if name else ""


_INSPECT_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_INSPECT_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}  # In upper or lower case.


def _inspect_value(value: object) -> object:
    """Return a scorer's value with its grades as numbers. It may be a dict of several values."""
    if isinstance(value, dict):
        return {name: _inspect_value(part) for name, part in value.items()}
    if isinstance(value, str):
        return _INSPECT_GRADES.get(value, _INSPECT_WORDS.get(value.lower(), value))
    return float(value) if isinstance(value, bool) else value


def _inspect_scores(scores: Mapping[str, JsonObject]) -> dict[str, object]:
    """Return each scorer's value by its name. A dict gives a score `SCORER.KEY` for each key."""
    found: dict[str, object] = {}
    for scorer, score in scores.items():
        value = _inspect_value(score["value"])
        if isinstance(value, dict):
            found.update({f"{scorer}.{name}": part for name, part in value.items()})
        else:
            found[scorer] = value
    return found


def _inspect_rows(logs: Iterable[Any]) -> Iterator[JsonObject]:
    [log] = logs
    has_epochs = len({sample.get("epoch") for sample in log["samples"]}) > 1
    for sample in log["samples"]:
        choices = sample["output"].get("choices") or [{"message": {"content": ""}}]
        yield {
            "id": sample["id"],
            "epoch": sample["epoch"] if has_epochs else None,
            "model": log["eval"]["model"].rpartition("/")[2],
            "task": log["eval"]["task"],
            "input": _text_of(sample["input"]),
            "target": sample.get("target"),
            "output": _text_of(choices[0]["message"]["content"]),
            "error": sample.get("error"),
            "metadata": sample.get("metadata"),
            **_inspect_scores(sample.get("scores") or {}),
        }


def _text_of(content: Any) -> str:
    """Return the text of a string, a chat's last message, or a message without its reasoning."""
    if isinstance(content, str):
        return content
    if content and "role" in content[-1]:
        return _text_of(content[-1]["content"])
    return "".join(part["text"] for part in content if part["type"] == "text")


def _inspect_system(content: Content) -> str:
    return str(_inspect_log(content)["eval"]["model"]).rpartition("/")[2]


def is_inspect_archive(content: Content) -> bool:
    return content.suffix == ".eval" and content.data.startswith(b"PK\3\4")


def read_inspect_archive(content: Content) -> list[Rows]:
    return [INSPECT.rows_in([_inspect_log(content, with_samples=True)], content)]


def _inspect_log(content: Content, *, with_samples: bool = False) -> JsonObject:
    """Return an Inspect log as one JSON object, from either a JSON file or an `.eval` archive.

    An `.eval` is a zip of the header and a file for each sample. Its samples are read only if
    `with_samples` is true.
    """
    if not is_inspect_archive(content):
        return content.json_object
    if sys.version_info >= (3, 14):
        import zipfile
    else:  # Inspect compresses with Zstandard.
        from backports.zstd import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
            limits.require_file_size(sum(member.file_size for member in archive.infolist()))
            names = dict.fromkeys(archive.namelist())
            header = "header.json" if "header.json" in names else "_journal/start.json"
            samples = [name for name in names if with_samples and name.startswith("samples/")]
            log, *rows = (parse_json(archive.read(name).decode()) for name in [header, *samples])
            return {**log, "samples": rows}
    except InputError:
        raise
    except Exception as error:  # A damaged archive fails in a dozen ways.
        raise InputError(f"this file is not a log of Inspect, or it is damaged ({error})") from None


INSPECT = Tool(
    "a log of Inspect",
    has_keys("eval", "samples"),
    {
        "id": "id",
        "reference": "target",
        "output": "output",
        "set": "task",
        "repeat": "epoch",
        "system": "model",
    },
    _inspect_rows,
    system=_inspect_system,
)
TOOLS = (
    INSPECT,
    Tool(
        "details of lighteval",
        has_keys("doc", "model_response"),
        {"id": "doc.id", "reference": "gold", "output": "output"},
        _lighteval_rows,
        system=_lighteval_system,
        test_set=_lighteval_task,
    ),
    Tool(
        "a log of Pearmut",
        is_pearmut,
        {
            "id": "id",
            "document": "document",
            "source": "src",
            "reference": "ref",
            "output": "tgt",
            "system": "system",
            "set": "campaign",
        },
        pearmut_rows,
        directions={"human": "higher"},
    ),
    Tool(
        "predictions of LLaMA-Factory",
        has_keys("predict", "label"),
        {"output": "predict", "reference": "label"},
        system=_llama_factory_system,
    ),
)


def tool_of(first_row: object) -> Tool | None:
    if not isinstance(first_row, dict):
        return None
    return next((tool for tool in TOOLS if tool.wrote(first_row)), None)
