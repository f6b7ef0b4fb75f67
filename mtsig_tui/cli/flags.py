"""What the commands share: exit codes, the help page, and the flags made from options."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import IntEnum
from functools import cache, partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.metrics.registry import ALIASES, BUILT_IN, MODEL_KINDS
from mtsig_tui.options.chosen import DECLARED, Options
from mtsig_tui.options.declaring import Declaration, Topic
from mtsig_tui.options.kinds import FilePath, MetricName, Several, Switch
from mtsig_tui.paths import is_file

# click does not check the paths, because mtsig's readers give better error messages.
PATH = click.Path(path_type=Path, readable=False)
HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
SCORING = (Topic.READING, Topic.SCORING, Topic.MODELS)
COMPARING = tuple(topic for topic in Topic if topic is not Topic.GATING)
EVERYDAY, OTHER = "Everyday flags", "Other flags"

_CONFIG = click.Option(
    ["--config"],
    type=PATH,
    metavar="FILE",
    help="Read the runs and the flags from this mtsig.toml. The file is trusted, "
    "so it may run code or use the network.",
)


class ExitCode(IntEnum):
    DONE = 0
    GATE_FAILED = 1
    ERROR = 2
    GATE_UNDECIDED = 3
    INTERRUPTED = 130
    PIPE_CLOSED = 141
    TERMINATED = 143


class Command(click.Command):
    SECTIONS: Collection[str] = (EVERYDAY, *(topic.value for topic in Topic), OTHER)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in self.SECTIONS}
        for parameter in self.get_params(ctx):
            record = parameter.get_help_record(ctx)
            if record and isinstance(parameter, click.Option) and section_of(parameter) in sections:
                sections[section_of(parameter)].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records, col_max=24)


def section_of(parameter: click.Parameter) -> str:
    if parameter.is_eager or parameter.name == "config":  # The help and the version are eager.
        return OTHER
    declared = DECLARED.get(parameter.opts[0].removeprefix("--"))
    if declared and declared.topic and not declared.is_everyday:
        return declared.topic.value
    return EVERYDAY


def taking(
    *topics: Topic,
    also: Collection[str] = (),
    without: Collection[str] = (),
    aliases: Mapping[str, str] | None = None,
    has_config: bool = False,
) -> Callable[[click.Command], click.Command]:
    """Return a decorator that gives a command the flags of these topics.

    The command receives their values as one `options` argument. That includes any flag that the
    command declares itself, if it is named after an option's field. `also` adds flags from other
    topics, `without` leaves flags out, and `has_config` adds `--config` and reads `mtsig.toml`.
    """
    taken = [
        declared
        for flag, declared in DECLARED.items()
        if (declared.topic in topics or flag in also) and flag not in without
    ]

    def decorate(command: click.Command) -> click.Command:
        callback = command.callback
        assert callback

        def with_options(**given: Any) -> None:
            names = {declared.name for declared in DECLARED.values()} & given.keys()
            values = {name: given.pop(name) for name in names}
            if not has_config:
                callback(options=Options.of(values), **given)
                return
            paths, options = _with_config(given.pop("paths"), given.pop("config"), values)
            callback(paths=paths, options=options, **given)

        command.callback = with_options
        command.params += (_flag_of(each, (aliases or {}).get(each.flag)) for each in taken)
        if has_config:
            command.params.append(_CONFIG)
        return command

    return decorate


def _with_config(
    paths: tuple[Path, ...], named: Path | None, values: Mapping[str, object]
) -> tuple[tuple[Path, ...], Options]:
    """Return the paths and the options, merged with those of `mtsig.toml` if one applies."""
    context = click.get_current_context()
    is_the_app = context.command.name == "mtsig"
    if not (paths or named or is_the_app):
        raise click.UsageError("Missing argument 'PATH...'.")
    folder = paths[0] if paths else Path()
    writes_the_demo = context.params.get("demo") and paths
    if context.params.get("demo") and not paths:
        from mtsig_tui.demo.files import temporary_demo

        folder = context.with_resource(temporary_demo())
    file = named or folder / "mtsig.toml"
    if not named and (paths[1:] or writes_the_demo or not is_file(file)):
        return paths, Options.of(values)
    from mtsig_tui.options.with_file import configured

    typed = {
        name: value
        for name, value in values.items()
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        or name == "significance"
    }
    return configured(paths, typed, file, is_trusted=bool(named))


@cache
def _flag_of(declared: Declaration, alias: str | None) -> click.Option:
    names = [f"--{declared.flag}"]
    if second_flag := alias or declared.short:
        names.append(second_flag)
    names.append(declared.name)
    kind = declared.kind
    if isinstance(kind, Switch):
        return click.Option(
            names, is_flag=True, callback=partial(_switched, declared), help=declared.help
        )
    shown_default = declared.usually or declared.default
    item_kind = kind.each if isinstance(kind, Several) else kind
    return click.Option(
        names,
        type=click.Path(readable=False) if isinstance(item_kind, FilePath) else str,
        metavar=kind.metavar,
        multiple=kind.repeats or isinstance(kind, FilePath),
        callback=partial(_parsed, declared),
        shell_complete=None if isinstance(item_kind, FilePath) else partial(_completions, declared),
        help=f"{declared.help}  [default: {shown_default}]" if shown_default else declared.help,
    )


def _switched(declared: Declaration, _: click.Context, __: click.Parameter, is_given: bool) -> bool:
    return bool(is_given != declared.default)


def _parsed(declared: Declaration, _: click.Context, __: click.Parameter, typed: Any) -> object:
    if isinstance(declared.kind, FilePath):  # A second file would silently replace the first.
        if len(set(typed)) > 1:
            raise InputError(
                Option(declared.flag),
                " takes one file. For a file for each test set, give a pattern such as "
                "'folder/{set}.txt' or 'folder/{tgt}.csv'",
            )
        typed = typed[0] if typed else None
    return None if typed is None else declared.from_text(typed)


def _completions(
    declared: Declaration, _: click.Context, __: click.Parameter, start: str
) -> list[str]:
    choices = declared.kind.choices()
    if isinstance(declared.kind, Several) and isinstance(declared.kind.each, MetricName):
        choices = list(dict.fromkeys([*ALIASES, *BUILT_IN, *MODEL_KINDS]))
    return [str(choice) for choice in choices if choice.startswith(start)]


def refuse_spilled_references(arguments: Sequence[str]) -> None:
    """Raise `UsageError` if the argument after `--ref FILE` looks like a second reference.

    A shell expands `--ref ref*` into `--ref ref0 ref1`, which would make ref1 a run.
    """
    for flag, value, following in zip(arguments, arguments[1:], arguments[2:], strict=False):
        first = Path(value)
        second = Path(following)
        if flag != "--ref" or first.parent != second.parent or not is_file(second):
            continue
        differences = sum(a != b for a, b in zip_longest(first.name, second.name))
        is_numbered = re.sub(r"\d", "", first.name) == re.sub(r"\d", "", second.name)
        is_named_like_a_reference = "ref" in first.name.lower() and (
            differences == 1 or is_numbered
        )
        is_in_references_folder = first.parent.name.lower() in ("refs", "references")
        if first != second and (is_named_like_a_reference or is_in_references_folder):
            raise click.UsageError(
                f"{second} looks like another reference, but would be taken for a run. Quote the "
                "pattern (--ref 'ref*'), or give --ref for each file; if it is a run, name it first"
            )
