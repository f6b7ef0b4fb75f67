"""`mtsig [PATH...]`: the app, and the way to the other commands."""

import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from mtsig_tui.cli import options
from mtsig_tui.cli.cards import cards
from mtsig_tui.cli.compare import compare
from mtsig_tui.cli.gate import gate
from mtsig_tui.cli.help_page import Command
from mtsig_tui.cli.significance import significance
from mtsig_tui.cli.table import table
from mtsig_tui.cli.test import test
from mtsig_tui.demo import DEMO_FOLDER
from mtsig_tui.errors import InputError
from mtsig_tui.paths import exists, is_folder
from mtsig_tui.version import __version__

_COMMANDS = {
    str(command.name): command for command in (significance, table, compare, gate, test, cards)
}


class _Root(Command):
    """A command that takes paths, unless its first word names another command."""

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        if args and args[0] in _COMMANDS:
            return _COMMANDS[args[0]].make_context(f"{info_name} {args[0]}", args[1:], **extra)
        if args and args[0].isalpha() and not exists(Path(args[0])):
            for meant in get_close_matches(args[0], _COMMANDS, n=1, cutoff=0.75):
                raise InputError(f"{args[0]} is no file and no command; did you mean `{meant}`?")
        return super().make_context(info_name, args, parent, **extra)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands (mtsig COMMAND --help says more)"):
            formatter.write_dl(
                [(n, command.get_short_help_str(70)) for n, command in _COMMANDS.items()]
            )
        super().format_options(ctx, formatter)


def _complete(context: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
    names = [] if context.params.get("paths") else [n for n in _COMMANDS if n.startswith(start)]
    # Bash drops the words once it is asked for files too, so it gets one kind or the other.
    if names and not (start and any(Path().glob(f"{start}*"))):
        return [CompletionItem(name, help=_COMMANDS[name].get_short_help_str()) for name in names]
    return [CompletionItem(start, type="file")]


@click.command(cls=_Root, context_settings=options.HELP)
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...", shell_complete=_complete)
@click.option("--demo", is_flag=True, help="Open the bundled, synthetic example.")
@options.comparing
@click.version_option(__version__, message="mtsig %(version)s")
def mtsig(paths: tuple[Path, ...], demo: bool, **flags: Any) -> None:
    """Is the gap between two machine-translation runs real, or noise?

    Opens the app on a folder (default: this one), on two or more runs, or on a saved comparison.
    With --export, or without a terminal, it prints instead.

    \b
      mtsig --demo
      mtsig logs/
      mtsig a.txt b.txt --ref ref.txt
      mtsig a_report.json b_report.json --export table.tex
    """
    request = options.Request.of(flags)
    if demo and paths:
        raise click.UsageError("--demo takes no paths")
    paths = (DEMO_FOLDER,) if demo else paths or (Path(),)
    has_terminal = bool(sys.stdin and sys.stdout and sys.stdin.isatty() and sys.stdout.isatty())
    is_to_write = request.exports or request.save_scores
    if has_terminal and not is_to_write:
        from mtsig_tui.cli.interactive import open_app

        open_app(None if demo else paths, request)
    elif all(map(is_folder, paths)) and not (is_to_write or demo):
        from mtsig_tui.cli.listing import print_listing

        print_listing(paths, request)
    else:
        from mtsig_tui.cli.headless import compare_paths

        compare_paths(paths, request, allow_one=not request.exports)
