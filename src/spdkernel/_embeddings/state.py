"""The pickled form of kernels and their sums: plain values under a format number."""

from typing import Any

from .._arrays import aligned

FORMAT = 1


class Picklable:
    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT, **vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        values = aligned(state)
        if (found := values.pop("format", None)) != FORMAT:
            raise ValueError(
                f"this {type(self).__name__} was stored in format {found}, and this version of "
                f"spdkernel reads format {FORMAT}"
            )
        vars(self).update(values)
