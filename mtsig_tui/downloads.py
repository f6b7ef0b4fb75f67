"""Announces sacreBLEU's downloads, and explains what to do when one fails."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mtsig_tui.errors import InputError


@contextmanager
def announced(what: str, command: str, leftovers: Callable[[], Iterable[Path]]) -> Iterator[None]:
    """Announce on stderr any download by sacreBLEU in the block; raise `InputError` on failure.

    `what` names the download. `command` fetches the same thing on another machine. `leftovers`
    returns the files that a broken download leaves behind, which keep sacreBLEU from trying again.
    """
    from sacrebleu.utils import SACREBLEU_DIR

    problems: list[object] = []

    def intercept(record: logging.LogRecord) -> bool:
        if record.getMessage().startswith("Downloading"):
            print(
                f"Downloading {what} to {SACREBLEU_DIR}. This happens only once.", file=sys.stderr
            )
        elif record.levelno >= logging.ERROR:
            problems.append(record.getMessage())
        return False

    log = logging.getLogger("sacrebleu")
    level = log.level
    log.setLevel(logging.INFO)
    log.addFilter(intercept)
    try:
        yield
    except ImportError:
        raise
    except (Exception, SystemExit) as error:  # sacreBLEU exits when a checksum is wrong.
        problem = f"could not download or load {what} ({next(iter(problems), error)})."
        broken = [str(path) for path in leftovers() if path.suffix != ".lock" and path.exists()]
        if broken:
            problem += f" The download may be damaged: delete {', '.join(broken)} and try again."
        raise InputError(
            f"{problem} If this machine is offline, run `{command}` on one that is online, and "
            f"copy its .sacrebleu folder to {SACREBLEU_DIR}"
        ) from None
    finally:
        log.removeFilter(intercept)
        log.setLevel(level)
