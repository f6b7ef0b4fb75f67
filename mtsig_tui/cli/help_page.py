"""`--help`, with the flags in groups and the everyday ones first."""

import click

_GROUPS = {
    "Everyday": "demo ref metric baseline system set margin on significance why export output "
    "force",
    "Looking closer": "by top detect full transpose",
    "Reading files": "source docs scores column encoding plain-text",
    "The test": "method alpha n-bootstrap n-trials seed resample-by",
    "Scoring": "tokenize lowercase lower-is-better higher-is-better target-lang save-scores",
}
_REST = "Other"


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {
            max(parameter.opts, key=len).removeprefix("--"): record
            for parameter in self.get_params(ctx)
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx))
        }
        sections = {
            title: [records.pop(flag) for flag in flags.split() if flag in records]
            for title, flags in _GROUPS.items()
        }
        for title, rows in {**sections, _REST: list(records.values())}.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=24)
