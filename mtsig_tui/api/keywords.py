"""Turns the declared options into keyword arguments of the public functions."""

import inspect
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option, as_flag, worded
from mtsig_tui.options.chosen import DECLARED, Options
from mtsig_tui.options.declaring import Declaration, Topic
from mtsig_tui.options.kinds import ByName, Number, Pairs, Several, Switch, Whole
from mtsig_tui.phrases import require_known

_F = TypeVar("_F", bound=Callable[..., object])


class Keywords:
    """The options that a function takes as `**keywords`."""

    def __init__(self, topics: Iterable[Topic | None], also: Collection[str] = ()) -> None:
        wanted = set(topics)
        self.declared = {
            declared.keyword: declared
            for declared in DECLARED.values()
            if declared.is_for_python and (declared.topic in wanted or declared.flag in also)
        }

    def values(self, keywords: Mapping[str, object]) -> dict[str, object]:
        """Return the values keyed by field name. Raise `InputError` for an unknown keyword."""
        for keyword in keywords:
            require_known(keyword, list(self.declared), "keyword")
        return {self.declared[keyword].name: value for keyword, value in keywords.items()}

    def options(self, keywords: Mapping[str, object]) -> Options:
        return Options.of(self.values(keywords))

    def shown_in(self, function: _F) -> _F:
        """Decorate a function, adding these keywords to its signature and its docstring.

        `help` and a notebook's completion then list them. Their descriptions replace `**keywords`
        in the docstring. The function's errors name options as keywords instead of flags.
        """
        signature = inspect.signature(function)
        parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        added = [
            each for each in self.declared.values() if each.keyword not in signature.parameters
        ]
        parameters += map(_parameter, added)
        function.__dict__["__signature__"] = signature.replace(parameters=parameters)
        explained = "".join(map(_explanation, added))
        function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace(
            "**keywords", explained.rstrip()
        )
        return keywords_in_errors()(function)


COMPARING = Keywords([None, *(topic for topic in Topic if topic is not Topic.GATING)])
GATING = Keywords(set(Topic) - {Topic.CHOOSING, Topic.EXPLORING}, also=["set"])
STYLING = Keywords([Topic.STYLING])


def _parameter(declared: Declaration) -> inspect.Parameter:
    return inspect.Parameter(
        declared.keyword, inspect.Parameter.KEYWORD_ONLY, default=declared.default
    )


def _explanation(declared: Declaration) -> str:
    purpose = declared.help.partition(" Repeat for")[0]
    if declared.default is True:
        purpose = f"If False: {purpose}"
    return f"{declared.keyword}\n{textwrap.indent(textwrap.fill(purpose, 92), '    ')}\n"


def as_keyword(option: Option) -> str:
    """Word an option as a Python keyword, such as `seed=1`, or as a flag if Python has none."""
    declared = DECLARED.get(option.flag)
    if not (declared and declared.is_for_python):
        return as_flag(option)
    keyword, kind, value = declared.keyword, declared.kind, option.value
    name, _, item = value.partition("=")
    if isinstance(kind, Switch):
        return f"{keyword}={not declared.default}"
    if isinstance(kind, Pairs | ByName) and item:
        return f'{keyword}={{"{name}": "{item}"}}'
    if not value or value.isupper():
        return f"{keyword}="
    if isinstance(kind, Whole | Number):
        return f"{keyword}={value}"
    if isinstance(kind, Several):
        return f'{keyword}=["{value}"]'
    return f'{keyword}="{value}"'


@contextmanager
def keywords_in_errors() -> Iterator[None]:
    """Reword any `InputError` raised in the block to name options as keywords, not flags."""
    try:
        yield
    except InputError as error:
        error.args = (worded(error.message, as_keyword),)
        raise
