"""Specs of the commands that run in Python alone, in the format of the engine's job specs."""

from typing import TypedDict

from ..options import OptionSpec


class CommandSpec(TypedDict):
    """The part of a `JobSpec` that a command needs."""

    help: str
    options: dict[str, OptionSpec]


def _create_option(kind: str, description: str, default: object = None) -> OptionSpec:
    return {"type": kind, "default": default, "help": description}


UTILITY_SPECS: dict[str, CommandSpec] = {
    "transfer": {
        "help": "Copy obs columns of metacells to their cells.",
        "options": {
            "columns": _create_option("columns", "The obs columns of the metacells to copy."),
            "prefix": _create_option("text", "A prefix for the names of the new columns."),
            "key": _create_option("column", "The cells' labels, for metacells from another tool."),
            "overwrite": _create_option("boolean", "Replace the cells' own columns.", False),
        },
    },
    "report": {
        "help": "Write the stored results as one self-contained HTML file.",
        "options": {
            "path": _create_option("path", "The output file, which ends in .html."),
            "title": _create_option("text", "The heading of the report."),
        },
    },
    "export_10x": {
        "help": "Write metacells in the 10x Genomics MTX layout, for Seurat.",
        "options": {
            "directory": _create_option("path", "The output directory."),
            "layer": _create_option("layer", 'The raw counts: a layer, "X" or "raw".'),
            "overwrite": _create_option("boolean", "Replace existing files.", False),
        },
    },
}
