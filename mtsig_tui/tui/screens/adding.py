"""The dialogs that add a metric: a trained model, or an LLM as the judge."""

from collections.abc import Callable, Mapping

from mtsig_tui.errors import InputError
from mtsig_tui.metrics.models import lack_of
from mtsig_tui.metrics.registry import BLEU, CHRF, MODEL_KINDS
from mtsig_tui.metrics.specs import asked_for
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import listed, require_known
from mtsig_tui.records import replace
from mtsig_tui.tui.screens.base import FullScreen
from mtsig_tui.tui.screens.dialogs import ChooseDialog, FormDialog

_KINDS = {
    "model": ("A trained model", "COMET, MetricX or BERTScore"),
    "llm": ("An LLM as the judge", "on a server that speaks OpenAI's protocol"),
}
Answers = Mapping[str, str]


class Adding:
    def __init__(self, screen: FullScreen, settings: Settings, done: Callable[[Settings], None]):
        """`done` is called with the settings that include the new metric."""
        self._screen = screen
        self._session = screen.session
        self._settings = settings
        self._done = done

    def start(self) -> None:
        details = ["To use scores that are in a file, press i on that file in the list of runs."]
        self._screen.app.push_screen(
            ChooseDialog("Add a metric", _KINDS, self._ask, details=details)
        )

    def _ask(self, kind: str) -> None:
        if kind == "model":
            fields = {"Model": "comet"}
            remark = (
                f"Type one of {listed(MODEL_KINDS, 9)}. For another checkpoint, add its name, as "
                "in comet:Unbabel/XCOMET-XL."
            )
            read = self._add_model
        else:
            url = self._session.options.models.llm_url or ""
            fields = {"URL": url, "Model": "", "Sample": str(self._settings.sample or 200)}
            remark = (
                "The API key is read from OPENAI_API_KEY. The sample is the number of entries to "
                "judge, and 0 means all of them."
            )
            read = self._add_llm
        self._screen.app.push_screen(FormDialog(_KINDS[kind][0], remark, fields, read, self._done))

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
