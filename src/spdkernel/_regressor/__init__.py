"""The estimators of matrix fields."""

from .regressor import SPDRegressor, Support

__all__ = ["SPDRegressor", "Support"]
