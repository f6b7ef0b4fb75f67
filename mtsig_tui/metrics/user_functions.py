"""The user's own metric: a function, or an object that scores many entries at once."""

import ast
import hashlib
import importlib.util
import inspect
import json
import math
import sys
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence, Set
from contextlib import nullcontext, redirect_stdout, suppress
from numbers import Real
from pathlib import Path
from time import monotonic
from typing import Any, Protocol

from mtsig_tui import limits
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.scorer import Scorer
from mtsig_tui.metrics.segments import OUTPUT, REFERENCES, SOURCE, Score, Segment, SegmentError
from mtsig_tui.paths import real_path
from mtsig_tui.phrases import quoted, suggestion
from mtsig_tui.records import Record

EntryScore = float | tuple[float, float] | None

_TEXT_OF_PARAMETER = {
    "output": OUTPUT,
    "reference": REFERENCES,
    "references": REFERENCES,
    "source": SOURCE,
}
_BATCH_SIZE = 64
_SECONDS_BETWEEN_NEWS = 0.05


class SegmentMetric(Protocol):
    """A metric of your own that scores many entries at once.

    It may also have any of these attributes:

    signature : str
        Names everything that moves a score. With one, scores are kept in the score store,
        under that and the metric's class and name.
    direction : "higher" or "lower"
        Which way is better.
    needs : collection of "source", "references" and the names of other fields
        What it reads beside the output. By default, the source and the references.
    batch_size : int
        The most segments that `score` gets at once; 64 by default.

    Examples
    --------
    >>> class Words:
    ...     name, needs = "words", ()
    ...
    ...     def score(self, segments):
    ...         return [len(segment.output.split()) for segment in segments]
    >>> from mtsig_tui import compare
    >>> compare({"a": ["ja"] * 9, "b": ["ja ja"] * 9}, metrics=[Words()]).scores
    {'words': {'a': 1.0, 'b': 2.0}}
    """

    @property
    def name(self) -> str: ...

    def score(self, segments: Sequence[Segment]) -> Iterable[EntryScore]:
        """For each segment, a number, `(hits, total)` or None."""


class SourceCode(Record):
    """The name, hash and files of a user's metric, as they were when it was imported."""

    name: str  # As in `mine.py:overlap`.
    digest: str
    files: list[Path]

    @classmethod
    def of(cls, name: str, module: object, metric: object) -> "SourceCode":
        """Find and hash the files that define a metric.

        Whole files are hashed, as a function's helpers and constants affect its scores too.
        """
        modules = (module, sys.modules.get(getattr(metric, "__module__", "")))
        paths = dict.fromkeys(Path(getattr(each, "__file__", None) or "") for each in modules)
        files = _with_local_imports([path for path in paths if path.suffix == ".py"])
        # Unparsing drops comments and layout, so that editing them leaves the hash unchanged.
        code = "".join(ast.unparse(ast.parse(file.read_bytes())) for file in files)
        digest = hashlib.sha256(code.encode("utf-8", "surrogatepass")).hexdigest()[:12]
        return cls(name, digest, files)


def _with_local_imports(files: list[Path]) -> list[Path]:
    """Extend `files` with the modules beside them that they import, recursively, and return it."""
    for file in files:  # The list grows during the loop, so added files are searched too.
        for node in ast.walk(ast.parse(file.read_bytes())):
            modules = []
            if isinstance(node, ast.Import):
                modules = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                parent = node.module or ""
                modules = [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
            for module in filter(None, modules):
                place = file.parent.joinpath(*module.split("."))
                for neighbour in (place.with_name(f"{place.name}.py"), place / "__init__.py"):
                    if neighbour.is_file() and neighbour not in files:
                        files.append(neighbour)
    return files


class FunctionScorer(Scorer):
    """A scorer that calls the user's function, or the `score` method of the user's object."""

    def __init__(
        self, metric: Any, name: str = "", spec: str = "", code: SourceCode | None = None
    ) -> None:
        """Wrap `metric`. `spec` is the value of `--metric` that named it, if it came by name.

        With a `spec`, stdout belongs to mtsig, so whatever the metric prints goes to stderr.
        """
        self._metric = metric
        self._code = code
        self._is_function = not hasattr(metric, "score")
        self._signature = str(getattr(metric, "signature", None) or "")
        self.spec = spec
        self.is_stored = bool(self._signature)
        name = _name_of(metric, name)
        direction = getattr(metric, "direction", None)
        if direction not in ("higher", "lower", None):
            raise InputError(f'the `direction` of {name} must be "higher" or "lower"')
        self._parameters = _parameters_of(metric, name) if self._is_function else []
        needs = self._parameters if self._is_function else getattr(metric, "needs", None)
        needs = [needs] if isinstance(needs, str) else needs
        self.fields = tuple(need for need in needs or () if need not in _TEXT_OF_PARAMETER)
        super().__init__(MetricInfo(name, "", direction, is_user_named=True), _texts_for(needs))

    @property
    def signature(self) -> str:
        if self._code:
            version = self._signature or f"code:{self._code.digest}"
            return f"python:{self._code.name}|{version}"
        return self._signature or f"python:{self.name}"

    @property
    def stored_as(self) -> str:
        """The signature and where the metric is defined, as two metrics may both be "v1"."""
        if not self.is_stored:
            return self.signature
        if self._code and self._code.files:
            return f"{real_path(self._code.files[0]).parent}|{self.signature}"
        definition = getattr(self._metric, "func", self._metric)
        if not inspect.isroutine(definition):
            definition = type(definition)
        metric_name = getattr(self._metric, "name", "")
        qualified_name = f"{definition.__module__}.{definition.__qualname__}"
        return f"python:{qualified_name}:{metric_name}|{self._signature}"

    def earlier_name(self) -> str:
        return self._signature

    @property
    def inputs(self) -> list[Path]:
        return self._code.files if self._code else []

    def score_segments(
        self, segments: Sequence[Segment]
    ) -> Generator[Mapping[int, Score], None, None]:
        size = 1
        if not self._is_function:
            size = max(int(getattr(self._metric, "batch_size", _BATCH_SIZE)), 1)
        done: dict[int, Score] = {}
        last_news = monotonic()
        try:
            for start in range(0, len(segments), size):
                scores = self._checked(segments[start : start + size], start)
                done.update(enumerate(scores, start))
                if not self._is_function or monotonic() > last_news + _SECONDS_BETWEEN_NEWS:
                    yield done
                    done = {}
                    last_news = monotonic()
        except SegmentError:
            yield done
            raise
        yield done

    def _checked(self, batch: Sequence[Segment], start: int) -> list[Score]:
        """Return the scores of the batch at position `start`; raise SegmentError on any failure."""
        try:
            # What the metric prints must not get into the JSON on stdout.
            with redirect_stdout(sys.stderr) if self.spec else nullcontext():
                results = self._call(batch)
        except (Exception, SystemExit) as error:
            if len(batch) > 1:  # Score the segments one by one, to find the one that fails.
                for offset in range(len(batch)):
                    self._checked(batch[offset : offset + 1], start + offset)
            raise SegmentError(start, f"raised {type(error).__name__}: {error}") from error
        if len(results) != len(batch):
            raise SegmentError(start, f"returned {len(results)} scores for {len(batch)} segments")
        return [_as_score(result, position) for position, result in enumerate(results, start)]

    def _call(self, batch: Sequence[Segment]) -> list[object]:
        if not self._is_function:
            scores = self._metric.score(list(batch))
            if isinstance(scores, Mapping | Set):
                raise TypeError(f"`score` must return a list, not a {type(scores).__name__}")
            return list(scores)
        [segment] = batch
        texts = {}
        for name in self._parameters:
            if name == "reference":
                texts[name] = segment.references[0]
            elif name not in self.fields:
                texts[name] = getattr(segment, name)
        fields = {name: _as_value(text) for name, text in segment.fields}
        return [self._metric(**texts, **fields)]


def _as_value(text: str) -> object:
    """Return a field's text parsed if it is a JSON list or object, and otherwise unchanged."""
    with suppress(ValueError):
        return json.loads(text) if text.startswith(("[", "{")) else text
    return text


def _name_of(metric: Any, given: str) -> str:
    if inspect.isclass(metric):
        raise InputError(f"{metric.__name__} is a class. Pass an instance of it as the metric")
    if not (hasattr(metric, "score") or callable(metric)):
        raise InputError(
            Option("metric"),
            " takes a name, a function, or an object with `name` and `score`, not "
            f"{quoted(metric)}",
        )
    function = getattr(metric, "func", metric)  # Unwraps a `functools.partial`.
    name = given or getattr(metric, "name", "") or getattr(function, "__name__", "")
    if not (name and isinstance(name, str)):
        raise InputError(f"the metric {quoted(metric)} needs a `name`")
    return name.strip("<>")


def _texts_for(needs: Iterable[str] | None) -> tuple[str, ...]:
    """Return the `reads` of a metric that has these `needs`. None gives (), meaning every text."""
    if needs is None:
        return ()
    return tuple(sorted({OUTPUT, *(_TEXT_OF_PARAMETER.get(need, OUTPUT) for need in needs)}))


def _parameters_of(function: Callable[..., object], name: str) -> list[str]:
    """Return the names of the parameters that mtsig fills: the texts, and the entry's fields.

    Any parameter that is not a text and has no default is taken to name a field.
    """
    parameters: Iterable[inspect.Parameter] = ()
    with suppress(ValueError):  # Built-in functions have no signature.
        parameters = inspect.signature(function).parameters.values()
    bound = getattr(function, "keywords", ())
    found = []
    for parameter in parameters:
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.name in bound or is_variadic:
            continue
        if parameter.name in _TEXT_OF_PARAMETER or parameter.default is parameter.empty:
            found.append(parameter.name)
    if _TEXT_OF_PARAMETER.keys().isdisjoint(found):
        problem = f"has the parameter {quoted(found[0])}" if found else "takes no text"
        raise InputError(
            f"{name} {problem}, but a metric's texts are named output, reference, references or "
            "source"
        )
    return found


def imported(argument: str, name: str, spec: str) -> FunctionScorer:
    """Import the metric that `argument` names, as `FILE.py:FUNCTION` or `MODULE:FUNCTION`."""
    place, _, attribute = argument.rpartition(":")
    if not (place and attribute.isidentifier()):
        raise InputError(Option("metric"), f" {quoted(spec)}: expected python:FILE.py:FUNCTION")
    if place.endswith(".py") and not Path(place).expanduser().is_file():
        raise InputError(f"{place}: there is no such file")
    try:
        with redirect_stdout(sys.stderr):
            module = _module(place)
    except (Exception, SystemExit) as error:
        raise InputError(f"importing {place} raised {type(error).__name__}: {error}") from error
    if not hasattr(module, attribute):
        raise InputError(f"{place} has no {quoted(attribute)}{suggestion(attribute, dir(module))}")
    metric = getattr(module, attribute)
    code = SourceCode.of(f"{Path(place).name}:{attribute}", module, metric)
    return FunctionScorer(metric, name or getattr(metric, "name", attribute), spec, code)


def _module(place: str) -> object:
    """Import a .py file or a module, with the file's folder or the working folder on `sys.path`."""
    path = Path(place).expanduser().absolute()
    folder = str(path.parent if place.endswith(".py") else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    if not place.endswith(".py"):
        return importlib.import_module(place)
    spec = importlib.util.spec_from_file_location(f"_mtsig_{path.stem}", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))  # Never stale bytecode.
    return module


def _as_score(result: Any, position: int) -> Score:
    """Return what a user's metric gave as a `Score`; raise SegmentError if it is not valid."""
    result = result.tolist() if hasattr(result, "tolist") else result  # An array or a tensor.
    if result is None or (isinstance(result, float) and math.isnan(result)):
        return Score(None)
    parts = result if isinstance(result, tuple | list) and len(result) == 2 else [result]
    numbers = [part.item() if getattr(part, "ndim", None) == 0 else part for part in parts]
    if not all(isinstance(part, Real) and abs(float(part)) <= limits.MAX_SCORE for part in numbers):
        expected = "a finite number, (hits, total) or None"
        raise SegmentError(position, f"returned {quoted(result)}, not {expected}")
    if len(numbers) == 1:
        return Score(float(numbers[0]))
    hits, total = numbers
    if total < 0:
        raise SegmentError(position, f"returned {quoted(result)}, whose total is negative")
    return Score(float(hits), float(total))
