"""Settings of this Python process. None of them affects a result."""

from dataclasses import dataclass, field
from numbers import Integral

from .errors import MetacellError
from .host_limits import count_usable_workers

_MAX_WORKERS = 256
# Each worker holds its own batch of cells, so more workers cost memory for little speedup.
_MAX_DEFAULT_WORKERS = 16


@dataclass(slots=True)
class Settings:
    workers: int = field(default_factory=lambda: min(count_usable_workers(), _MAX_DEFAULT_WORKERS))
    """The maximum number of engine threads. A job uses fewer if memory is insufficient."""

    progress: bool = True
    """Whether a call that takes more than half a second shows a progress bar."""

    idle_seconds: float = 300
    """The time after which an idle engine exits, which frees its caches."""

    def __setattr__(self, name: str, value: object) -> None:
        if name == "workers":
            if not (isinstance(value, Integral) and 1 <= int(value) <= _MAX_WORKERS):
                raise MetacellError(
                    f"workers={value!r} is invalid; expected an integer from 1 to {_MAX_WORKERS}."
                )
            value = int(value)
        if name == "idle_seconds" and not (isinstance(value, int | float) and value >= 0):
            raise MetacellError(
                f"idle_seconds={value!r} is invalid; expected a number, at least 0."
            )
        object.__setattr__(self, name, value)


settings = Settings()
