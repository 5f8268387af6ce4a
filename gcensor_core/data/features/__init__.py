"""From the raw columns of a table to a model's input."""

from gcensor_core.data.features.transform import FeatureTransform

__all__ = ["FeatureTransform"]
