"""Writing a file so that it is either whole or untouched."""

import os
from pathlib import Path


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Write beside `path`, then rename. `durable` also waits for the disk."""
    target = Path(os.path.realpath(path))  # Write through a link instead of replacing it.
    partial = target.with_name(f".mtsig-{os.urandom(8).hex()}.part")
    try:
        with partial.open("xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
