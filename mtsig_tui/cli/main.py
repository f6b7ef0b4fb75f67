"""The entry point: runs `mtsig [PATH...]` or another command, and sets the exit code."""

import gc
import glob
import io
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

import click
from click.shell_completion import CompletionItem, shell_complete

from mtsig_tui.cli.cards import cards
from mtsig_tui.cli.comparing import compare, significance, table
from mtsig_tui.cli.flags import (
    COMPARING,
    EVERYDAY,
    HELP,
    OTHER,
    PATH,
    Command,
    ExitCode,
    refuse_spilled_references,
    taking,
)
from mtsig_tui.cli.gate import gate
from mtsig_tui.cli.inspect import inspect
from mtsig_tui.cli.rate import rate
from mtsig_tui.cli.report import test
from mtsig_tui.errors import InputError, describe_failure
from mtsig_tui.metrics.workers import Workers
from mtsig_tui.options.chosen import Options
from mtsig_tui.paths import exists, is_file, is_folder
from mtsig_tui.report.safety import stand_in_errors, visible
from mtsig_tui.version import __version__

COMMANDS = {
    str(command.name): command
    for command in (significance, table, compare, gate, inspect, rate, test, cards)
}


class _Root(Command):
    """A command that takes paths, unless its first word names another command."""

    SECTIONS = (EVERYDAY, OTHER)

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        if args and args[0] in COMMANDS:
            return COMMANDS[args[0]].make_context(f"{info_name} {args[0]}", args[1:], **extra)
        if args and args[0].isalpha() and not exists(Path(args[0])):
            for meant in get_close_matches(args[0], COMMANDS, n=1, cutoff=0.75):
                raise InputError(f"there is no file or command {args[0]}; did you mean `{meant}`?")
        return super().make_context(info_name, args, parent, **extra)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(
                [(n, command.get_short_help_str(70)) for n, command in COMMANDS.items()]
            )
        super().format_options(ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(
            "`mtsig significance --help` lists all the flags, and they all work here too."
        )


def _complete(context: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
    names = []
    if not context.params.get("paths"):
        names = [name for name in COMMANDS if name.startswith(start)]
    # Bash drops the commands' names if it is asked to complete files too, so offer only one kind.
    if names and not (start and any(Path().glob(f"{start}*"))):
        return [CompletionItem(name, help=COMMANDS[name].get_short_help_str()) for name in names]
    return [CompletionItem(start, type="file")]


@taking(*COMPARING, has_config=True)
@click.command(cls=_Root, context_settings=HELP)
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...", shell_complete=_complete)
@click.option(
    "--demo",
    is_flag=True,
    help="Open a synthetic example in the app. With a folder, write "
    "the example's files there instead.",
)
@click.version_option(__version__, message="mtsig %(version)s")
def mtsig(paths: tuple[Path, ...], demo: bool, options: Options) -> None:
    """Is the gap between two machine-translation runs real, or noise?

    A run is one system's translations (hypotheses) of a test set. Name a folder, some runs or a
    saved comparison, and mtsig opens them in its app. With --export, it prints the result instead.

    \b
      mtsig --demo
      mtsig my-folder/
      mtsig a.txt b.txt --ref ref.txt
      mtsig a_report.json b_report.json --export table.tex
    """
    # `--demo` without a folder has already written a temporary demo and read its mtsig.toml.
    demo = demo and not options.config
    if demo and paths[1:]:
        raise click.UsageError("--demo takes one folder, to write its files to, or none")
    if demo:
        from mtsig_tui.demo.files import write_demo

        write_demo(paths[0])
        click.echo(visible(f"Wrote the synthetic example to {paths[0]}. There, try:"))
        click.echo("  mtsig .")
        click.echo("  mtsig significance base.txt ours.txt --ref ref.txt")
        return
    paths = paths or (Path(),)
    has_terminal = bool(sys.stdin and sys.stdout and sys.stdin.isatty() and sys.stdout.isatty())
    writes_files = options.output.exports or options.output.save_scores
    if has_terminal and not writes_files:
        from mtsig_tui.cli.interactive import open_app

        open_app(paths, options)
    elif all(map(is_folder, paths)) and not writes_files:
        from mtsig_tui.cli.headless import print_listing

        print_listing(paths, options)
    else:
        from mtsig_tui.cli.headless import compare_paths

        compare_paths(paths, options, allow_one=not options.output.exports)


_COMPLETION_VARIABLE = "_MTSIG_COMPLETE"
# Imports and texts make many objects but few cycles, so Python's usual 700 wastes time.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=stand_in_errors())
    # Turn SIGTERM into an exception, so that half-written files and workers are cleaned up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(ExitCode.TERMINATED))
    if instruction := os.environ.get(_COMPLETION_VARIABLE):
        sys.exit(shell_complete(mtsig, {}, "mtsig", _COMPLETION_VARIABLE, instruction))
    # Our matrices are small, and BLAS's idle threads spin, which starves a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Once it has freed a block this large, glibc reuses memory instead of mapping it afresh for
    # each array, which spares most page faults.
    bytes(8 * 2**20)
    # Keystrokes and workers' pipes wait many times for a busy thread's GIL, by default 5 ms each.
    sys.setswitchinterval(0.0005)
    Workers.may_fork = True
    code = run(with_wildcards_expanded(sys.argv[1:]) if os.name == "nt" else sys.argv[1:])
    gc.freeze()  # Otherwise Python would search every loaded object for garbage on exit.
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (OSError, AttributeError):  # Python would try again on exit, and complain.
            with suppress(AttributeError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(code)


def with_wildcards_expanded(arguments: Sequence[str]) -> list[str]:
    """Expand `~` and wildcards in the arguments, which Windows leaves to each program.

    An argument with `*` is not globbed here, because mtsig's own patterns handle it.
    """
    expanded = []
    for argument in arguments:
        word = os.path.expanduser(argument)  # noqa: PTH111
        if "*" in word:
            expanded.append(word)
        else:
            matches = sorted(glob.glob(word))  # noqa: PTH207
            expanded.extend(matches or [word])
    return expanded


def run(arguments: Sequence[str]) -> int:
    """Run a command line, report any error, and return the exit code.

    This replaces click's `main`, which exits with 1 on several errors. In mtsig, 1 means that the
    gate failed.
    """
    try:
        refuse_spilled_references(arguments)
        with mtsig.make_context("mtsig", list(arguments)) as context:
            context.command.invoke(context)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    except BrokenPipeError:
        return ExitCode.PIPE_CLOSED
    except Exception as error:
        with suppress(OSError):
            _report(error, arguments)
        return ExitCode.ERROR
    return ExitCode.DONE


def _report(error: Exception, arguments: Sequence[str]) -> None:
    if isinstance(error, click.ClickException):
        shown = io.StringIO()  # The message may quote an argument that has escape codes.
        error.show(shown)
        click.echo("\n".join(map(visible, shown.getvalue().splitlines())), err=True)
    else:
        if os.environ.get("MTSIG_DEBUG") and not isinstance(error, InputError):
            from mtsig_tui.crashes import traceback_of

            click.echo("\n".join(map(visible, traceback_of(error).splitlines())), err=True)
        click.echo(click.style("Error: ", fg="red") + visible(describe_failure(error)), err=True)
        if isinstance(error, InputError) and error.remedy:
            command = shlex.join(["mtsig", *arguments, *error.remedy])
            click.echo("This command reads the files. Check that its roles are right:", err=True)
            click.echo(visible(f"  {command}"), err=True)
        elif isinstance(error, InputError) and error.file and is_file(error.file):
            click.echo(
                visible(f"To see how it is read: mtsig inspect {shlex.quote(str(error.file))}"),
                err=True,
            )
