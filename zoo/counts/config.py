"""The settings and presets that `spread` and `forecast` share."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from newszoo.config import Config

PLAIN_BP: dict[str, Any] = {
    "units": "sigmoid",
    "hidden": 16,
    "rules": 0,
    "direct": False,
    "controller": False,
    "members": 1,
    "optimizer": "sgd",
    "compare_bp": False,
}


class CountConfig(Config):
    presets: ClassVar = {
        "fuzzy": {},
        "bp": PLAIN_BP,
        "rbf": {"units": "rbf", "rules": 0, "controller": False},
    }

    mixed_precision: bool = Field(False, description="Compute in 16 bits on a GPU; these networks gain nothing by it.")
    dev_share: float = Field(0.2, gt=0, le=0.5, description="Share of rows held out when no dev set is given.")
    units: Literal["tanh", "sigmoid", "rbf"] = Field("tanh", description="The kind of hidden unit.")
    hidden: int | None = Field(None, ge=1, le=1024, description="Hidden units of a member; unset, chosen by trial.")
    rules: int = Field(8, ge=0, le=64, description="Fuzzy rules; 0 for none.")
    direct: bool = Field(True, description="Also join the inputs and the rules straight to the outputs.")
    controller: bool = Field(True, description="Let the fuzzy controller set learning rate and momentum.")
    members: int = Field(8, ge=1, le=64, description="Bagged members; 1 for no Bagging.")
    optimizer: Literal["adam", "sgd", "lm"] = Field(
        "adam", description="Adam, gradient descent or Levenberg-Marquardt."
    )
    rate: float | None = Field(None, gt=0, description="Learning rate; unset, each optimiser has its own.")
    weight_decay: float = Field(
        1.5, ge=0, description="Adam's pull of the weights towards 0, summed over a stage's steps."
    )
    recency: float = Field(2, ge=0, le=10, description="The latest row weighs e to this power times the earliest.")
    coverage: float = Field(0.8, ge=0.5, le=0.99, description="The share of values that the range should hold.")
    ask_all_above: float = Field(0.1, ge=0, description="`rbf` asks every member if two differ by this much in log1p.")
    compare_bp: bool = Field(True, description="Also train plain BP, for the report's convergence chart.")

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)
