"""scikit-learn's conventions for an estimator, without importing scikit-learn."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Mapping
from typing import Any, Self


class NotFittedError(ValueError, AttributeError):
    """Both kinds, as in scikit-learn, so that `hasattr` works on learned attributes."""


class Estimator:
    """The constructor only stores its arguments, under their own names."""

    _requests: Mapping[tuple[str, str], bool | str | None] = {}  # Replaced, never changed.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Replaces constructor arguments. They take effect at the next `fit`."""
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{min(unknown)!r} is not one of {list(self.get_params())}")
        vars(self).update(params)
        return self

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        """Says which metadata, such as `groups`, scikit-learn should route to `fit`."""
        return self._request("fit", requests)

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Says which metadata, such as `sample_weight`, scikit-learn should route to `score`."""
        return self._request("score", requests)

    def get_metadata_routing(self) -> Any:
        """The requests, as scikit-learn reads them."""
        from sklearn.utils.metadata_routing import MetadataRequest

        routing = MetadataRequest(owner=type(self).__name__)
        for method in ("fit", "score"):
            for name in self._metadata(method):
                getattr(routing, method).add_request(
                    param=name, alias=self._requests.get((method, name))
                )
        return routing

    def _metadata(self, method: str) -> list[str]:
        names = inspect.signature(getattr(self, method, lambda: None)).parameters
        return [name for name in ("sample_weight", "groups", "sources") if name in names]

    def _request(self, method: str, requests: dict[str, bool | str | None]) -> Self:
        if unknown := requests.keys() - self._metadata(method):
            raise TypeError(f"{method} takes {self._metadata(method)}; got {min(unknown)!r}")
        self._requests = {**self._requests, **{(method, k): v for k, v in requests.items()}}
        return self

    def __sklearn_clone__(self) -> Self:
        twin = type(self)(**copy.deepcopy(self.get_params()))
        twin._requests = self._requests
        return twin

    def __repr__(self) -> str:
        changed = [
            f"{name}={getattr(self, name)!r}"
            for name, parameter in inspect.signature(type(self)).parameters.items()
            if repr(getattr(self, name)) != repr(parameter.default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        targets = TargetTags(required=True, multi_output=True)
        return Tags("regressor", targets, regressor_tags=RegressorTags())
