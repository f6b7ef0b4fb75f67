"""The entry point: picks the command, and turns every failure into a message and an exit code."""

import gc
import glob
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import click
from click.shell_completion import shell_complete

from mtsig_tui.cli.exit_codes import ExitCode
from mtsig_tui.cli.options import refuse_spilled_references
from mtsig_tui.cli.root import mtsig
from mtsig_tui.errors import InputError, describe_failure
from mtsig_tui.present.safety import stand_in_errors, visible

_COMPLETION_VARIABLE = "_MTSIG_COMPLETE"
# Imports and texts make many objects but few cycles, so Python's usual 700 wastes time.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=stand_in_errors())
    # An exception, unlike the default death, lets half-written files and workers be cleaned up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(ExitCode.TERMINATED))
    if instruction := os.environ.get(_COMPLETION_VARIABLE):
        sys.exit(shell_complete(mtsig, {}, "mtsig", _COMPLETION_VARIABLE, instruction))
    # Our matrices are small, and BLAS's idle threads spin, which starves a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Keystrokes and workers' pipes wait for a busy thread many times over, by default 5 ms each.
    sys.setswitchinterval(0.0005)
    code = run(with_wildcards_expanded(sys.argv[1:]) if os.name == "nt" else sys.argv[1:])
    gc.freeze()  # Or exiting would search all that was loaded for garbage.
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (OSError, AttributeError):  # Python would try again on exit, and complain.
            with suppress(AttributeError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(code)


def with_wildcards_expanded(arguments: Sequence[str]) -> list[str]:
    """Windows leaves this to each program. mtsig's own patterns take care of `*`."""
    expanded = (os.path.expanduser(argument) for argument in arguments)  # noqa: PTH111
    return [
        name
        for word in expanded
        for name in ("*" not in word and sorted(glob.glob(word))) or [word]  # noqa: PTH207
    ]


def run(arguments: Sequence[str]) -> int:
    """Not click's own `main`, which exits with 1, the gate's "failed", on several mishaps."""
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
            _report(error)
        if os.environ.get("MTSIG_DEBUG") and not isinstance(error, InputError):
            raise
        return ExitCode.ERROR
    return ExitCode.DONE


def _report(error: Exception) -> None:
    if isinstance(error, click.ClickException):
        shown = io.StringIO()  # It may quote an argument, escape codes and all.
        error.show(shown)
        click.echo("\n".join(map(visible, shown.getvalue().splitlines())), err=True)
    else:
        click.echo(click.style("Error: ", fg="red") + visible(describe_failure(error)), err=True)
