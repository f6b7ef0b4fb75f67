"""Asking whether a folder's `mtsig.toml` may run code or use the network."""

from mtsig_tui.errors import InputError
from mtsig_tui.report.safety import visible
from mtsig_tui.tui.screens.base import ChooseDialog, FullScreen


def ask_for_trust(screen: FullScreen) -> None:
    """Only if the file asks for something that takes it."""
    session = screen.session

    def answered(answer: str | None) -> None:
        if answer == "yes" and (trusting := session.options.trusting):
            try:
                session.trust(trusting())
            except InputError as error:
                screen.tell_failure(error.message)
            session.has_new_files = True

    options = session.options
    if options.config and options.trusting:
        answers = {"no": ("No", "go on without these settings"), "yes": ("Yes", "use them")}
        details = ["These settings can run code, use the network or write files:"]
        details += map(visible, options.config.held_back)
        dialog = ChooseDialog(
            "This folder has an mtsig.toml. Do you trust it?", answers, "no", details
        )
        screen.app.push_screen(dialog, answered)
