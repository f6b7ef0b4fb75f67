"""One dialog that adds a metric: a model, an LLM, or files of scores."""

from collections.abc import Callable, Mapping
from pathlib import Path

from mtsig_tui.errors import InputError
from mtsig_tui.io.patterns import matching_paths
from mtsig_tui.metrics.models import lack_of
from mtsig_tui.metrics.registry import BLEU, CHRF, MODEL_KINDS, RESERVED
from mtsig_tui.metrics.specs import asked_for
from mtsig_tui.options.settings import Settings
from mtsig_tui.paths import absolute_path, split_key
from mtsig_tui.phrases import listed, quoted, require_known
from mtsig_tui.records import replace
from mtsig_tui.tui.screens.base import ChooseDialog, FormDialog, FullScreen

_KINDS = {
    "model": ("A trained model", "COMET, MetricX or BERTScore"),
    "llm": ("An LLM as the judge", "on a server that speaks OpenAI's protocol"),
    "scores": ("Scores from files", "people's ratings, or another tool's metric"),
}
Answers = Mapping[str, str]


class Adding:
    def __init__(self, screen: FullScreen, settings: Settings, done: Callable[[Settings], None]):
        """`done` gets the settings with the new metric. Files of scores are in the session."""
        self._screen = screen
        self._session = screen.session
        self._settings = settings
        self._done = done

    def start(self, *, with_files: bool) -> None:
        kinds = {kind: own for kind, own in _KINDS.items() if with_files or kind != "scores"}
        self._screen.app.push_screen(ChooseDialog("Add a metric", kinds, "model"), self._ask)

    def _ask(self, kind: str | None) -> None:
        if kind == "model":
            fields = {"Model": "comet"}
            remark = f"One of {listed(MODEL_KINDS, 9)}; or as in comet:Unbabel/XCOMET-XL."
            accept = self._add_model
        elif kind == "llm":
            url = self._session.options.models.llm_url or ""
            fields = {"URL": url, "Model": "", "Sample": str(self._settings.sample or 200)}
            remark = "Any key is taken from OPENAI_API_KEY. A sample of 0 is every entry."
            accept = self._add_llm
        elif kind == "scores":
            fields = {"Files": "", "Name": "esa", "People's": "yes"}
            remark = "A file, or a pattern such as wave*.csv or scores/{system}.txt."
            accept = self._add_scores
        else:
            return
        self._screen.app.push_screen(FormDialog(_KINDS[kind][0], remark, fields, accept), self._end)

    def _end(self, settings: Settings | None) -> None:
        if settings:
            self._done(settings)

    def _add_model(self, answers: Answers) -> Settings:
        kind = answers["Model"].partition(":")[0].lower()
        require_known(kind, MODEL_KINDS, "model")
        if lack := lack_of(kind, self._session.options.models):
            raise InputError(f"{kind} is not installed; ", lack)
        return self._with_metric(answers["Model"], self._settings)

    def _add_llm(self, answers: Answers) -> Settings:
        if not (answers["Model"] and answers["Sample"].isdecimal()):
            raise InputError("Name the model, and give the sample as a whole number")
        options = self._session.options
        models = replace(options.models, llm_url=answers["URL"] or None)
        self._session.options = replace(options, models=models)
        sampled = replace(self._settings, sample=int(answers["Sample"]))
        return self._with_metric(f"llm:{answers['Model']}", sampled)

    def _with_metric(self, spec: str, settings: Settings) -> Settings:
        names, scorers = asked_for([spec], self._session.options.models)
        self._session.options.scorers.update(scorers)
        metrics = dict.fromkeys([*(settings.metrics or (CHRF, BLEU)), *names])
        return replace(settings, metrics=tuple(metrics))

    def _add_scores(self, answers: Answers) -> Settings:
        name, is_peoples = answers["Name"], answers["People's"].lower().startswith("y")
        if not (name and answers["Files"]) or name in RESERVED:
            raise InputError(
                f"Name the files, and give the scores a name other than {quoted(name)}"
            )
        files = absolute_path(self._session.folder / Path(answers["Files"]).expanduser())
        matching_paths(split_key(files)[0])
        settings = self._settings
        if is_peoples:
            settings = replace(settings, human=tuple(dict.fromkeys([*settings.human, name])))
        read = self._session.read
        self._session.read = replace(
            read, scores=(*read.scores, (name, files)), human=settings.human
        )
        return replace(settings, metrics=settings.metrics and (*settings.metrics, name))
