"""The base of every answer, and the prediction that most of them hold."""

from pydantic import BaseModel, ConfigDict


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Prediction(Answer):
    label: str
    probabilities: dict[str, float]
