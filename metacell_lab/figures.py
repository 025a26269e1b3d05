"""The figures of a result, as cell output and as files."""

import math
import os
from numbers import Real
from pathlib import Path

from .errors import EngineStartError, MetacellError
from .io.atomic_file import write_atomically
from .plan import Output
from .runtime.display import convert_svg, request_rendering
from .schema import select_stored_output

type Selection = dict[str, str | int | list[str] | tuple[str, str]]

_FILE_FORMATS = ("svg", "png", "pdf")


def _validate_number(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise MetacellError(f"{name}={value!r} is not a finite number.")


class Figures:
    """The figures of a job's output, or only those of a `selection` within it."""

    def __init__(self, job: str, output: Output, selection: Selection | None = None) -> None:
        self.job = job
        self.output = output
        self._selection = selection

    def save_figure(
        self,
        path: str | os.PathLike[str],
        figure: str | None = None,
        *,
        width_mm: float | None = None,
        height_mm: float | None = None,
        dpi: float = 300,
        caption: bool = True,
    ) -> None:
        """Save the figures as one SVG, PNG or PDF file.

        Parameters
        ----------
        path
            Its suffix, ``.svg``, ``.png`` or ``.pdf``, selects the format. An existing file is
            replaced.
        figure
            The name of one figure to save alone, such as ``"mcdiv"``.
        width_mm, height_mm
            The page size in millimeters. The figures are laid out for it at a constant font size.
            By default it suits the figures.
        dpi
            The resolution of a PNG file.
        caption
            Whether to include the caption below each figure.
        """
        file = Path(path).expanduser()
        file_format = file.suffix.lower().removeprefix(".")
        if file_format not in _FILE_FORMATS:
            raise MetacellError(f"path={file.name!r} must end in .svg, .png or .pdf.")
        _validate_number("dpi", dpi)
        for name, length in (("width_mm", width_mm), ("height_mm", height_mm)):
            if length is not None:
                _validate_number(name, length)
        request = self._create_request() | {
            "kind": figure,
            "format": file_format,
            "caption": bool(caption),
            "widthMm": width_mm,
            "heightMm": height_mm,
            "dpi": dpi,
        }
        svg: str = request_rendering("file", request)
        content = svg.encode() if file_format == "svg" else convert_svg(svg, file_format, dpi)
        write_atomically(file, lambda temporary_file: temporary_file.write_bytes(content))

    def _create_request(self) -> dict[str, object]:
        output = select_stored_output(self.job, self.output)
        return {"job": self.job, "output": output, "selection": self._selection}

    def __repr__(self) -> str:
        return f"Figures of {self.job} for {self._selection}"

    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        try:
            bundle: dict[str, object] = request_rendering("bundle", self._create_request())
        except EngineStartError as error:
            return {"text/plain": f"{self!r}\nThe figures cannot be drawn. {error}"}
        return {"text/plain": repr(self)} | bundle
