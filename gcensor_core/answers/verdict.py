"""What the validation nodes showed of a model's explanations."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, computed_field

Finding = Literal["sound", "edges_do_not_matter", "collapsed", "unchecked"]


class Verdict(BaseModel):
    """It is reached once, when the model is trained, and is the same wherever it is shown."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    finding: Finding
    nodes: int
    """The validation nodes that it rests on."""
    fall: float | None = None
    """How far the label's probability falls, on average, without the top half of the own edges."""
    fall_random: float | None = None
    """The same without a random half."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sentence(self) -> str:
        """The finding, for a reader."""
        if self.finding == "edges_do_not_matter":
            return (
                f"The edges do not matter: on {self.nodes:,} validation nodes, the model predicts "
                "the labels as well without any. Look to the node's own columns."
            )
        if self.fall is None or self.fall_random is None:
            return (
                f"The ranking of edges is unchecked: only {self.nodes:,} validation nodes have "
                "edges enough to rank."
            )
        test = (
            f"on {self.nodes:,} validation nodes, removing the top half of a node's edges lowers "
            f"the label's probability by {100 * self.fall:.1f} points, and a random half by "
            f"{100 * self.fall_random:.1f}."
        )
        return {
            "sound": f"The ranking of edges passed its check: {test}",
            "unchecked": f"The ranking of edges is unchecked, as the test was too close: {test}",
            "collapsed": "The scorer has collapsed, and its probabilities rank edges little or no "
            f"better than chance: {test} Go by each edge's effect.",
        }[self.finding]

    @property
    def warnings(self) -> list[str]:
        return [] if self.finding == "sound" else [self.sentence]
