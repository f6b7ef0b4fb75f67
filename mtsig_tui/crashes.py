"""Saves the traceback of an unexpected error, for a bug report."""

import os
import platform
import time
import traceback
from contextlib import suppress

from platformdirs import user_state_path

from mtsig_tui.paths import write_atomically
from mtsig_tui.version import __version__

_SECRETS = ("OPENAI_API_KEY", "HF_TOKEN", "MTSIG_DATABASE_URL")


def recorded(error: BaseException) -> str:
    """Write the error's traceback to a file, and return a message that names that file."""
    message = _without_secrets(f"unexpected {type(error).__name__}: {error}")
    path = (
        user_state_path("mtsig") / "crashes" / time.strftime(f"%Y-%m-%d-%H%M%S-{os.getpid()}.txt")
    )
    heading = f"mtsig {__version__}, Python {platform.python_version()}, {platform.platform()}"
    with suppress(OSError):  # The message must get through even if the folder is read-only.
        path.parent.mkdir(parents=True, exist_ok=True)
        text = f"{heading}\n\n{traceback_of(error)}"
        write_atomically(path, text.encode(errors="backslashreplace"))
        message += f". This is a bug in mtsig. The traceback for a report is in {path}"
    return message


def traceback_of(error: BaseException) -> str:
    return _without_secrets("".join(traceback.format_exception(error)))


def _without_secrets(text: str) -> str:
    for name in _SECRETS:
        secret = os.environ.get(name, "").strip()
        if len(secret) > 3:
            text = text.replace(secret, "…")
    return text
