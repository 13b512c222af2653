"""From checked logits to a fitted linear map: the starting point, the penalties, and the guards."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core.inputs import Bools, Floats, Ints, as_numbers, refuse_rows, warn
from ._softmax_regression import Objective, Regression, minimise
from ._temperature_search import HIGHEST_TEMPERATURE, LOWEST_TEMPERATURE, best_temperature

#: A prior of this standard deviation stands in where the data leave a parameter unbounded. It is
#: in logits for a bias, and in logits per standard deviation of the input for a weight.
PRIOR_WIDTH = 10.0

_OUT_OF_PLAY = 200.0  # this far below the top, a scaled logit is as good as masked
_LARGEST_LOGIT = 1e30  # its square must not overflow


class Penalty(NamedTuple):
    """What each squared parameter costs.

    `diagonal` is measured from the temperature's 1/T, or from 0 if not `anchored`.
    """

    off_diagonal: float = 0.0
    bias: float = 0.0
    diagonal: float = 0.0
    anchored: bool = True


def mask_apart(logits: Floats) -> tuple[Floats, Bools]:
    """Logits in which a masked class is 0, so that it adds to no score, and where those are."""
    masked = logits == -np.inf
    return np.where(masked, 0.0, logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)), masked


def makes_no_mistake(logits: Floats, labels: Ints) -> bool:
    """Whether sharpening would lower the loss for ever."""
    at_top = logits == logits.max(axis=1, keepdims=True)
    undecided = np.all(at_top | (logits == -np.inf))
    return bool(at_top[np.arange(len(labels)), labels].all() and not undecided)


def cautious_temperature(logits: Floats, labels: Ints) -> float:
    """The best temperature, or, with no mistake to learn from, the best if the next row were one.

    That row is a copy of the one of median margin, labelled as its runner-up.
    """
    if makes_no_mistake(logits, labels):
        below_top = np.where(logits < logits.max(axis=1, keepdims=True), logits, -np.inf)
        margins = logits.max(axis=1) - below_top.max(axis=1)
        row = np.argsort(margins)[np.isfinite(margins).sum() // 2]
        logits = np.vstack([logits, logits[row]])
        labels = np.append(labels, below_top[row].argmax())
    temperature = best_temperature(logits, labels)
    if temperature in (LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE):  # weights have no such bounds
        temperature *= best_temperature(logits / temperature, labels)
    return temperature


def _typical_variance(logits: Floats, temperature: float) -> float:
    """The median variance of a column, leaving out masks, also ones written as -1e9."""
    in_play = logits >= logits.max(axis=1, keepdims=True) - _OUT_OF_PLAY * temperature
    counts = np.maximum(in_play.sum(axis=0), 1)
    means = np.where(in_play, logits, 0).sum(axis=0) / counts
    variances = np.sum(np.where(in_play, logits - means, 0) ** 2, axis=0) / counts
    varying = variances[variances > 1e-20 * means**2]
    return float(np.median(varying)) if len(varying) else 1.0


@dataclass(frozen=True, eq=False)
class LinearProblem:
    """A regression on logits. In theta, each class has a row of weights and then its bias.

    Attributes
    ----------
    anchor : temperature scaling, as a theta
    own : (k, d), true at each class's weight on its own logit
    spread : the variance of a typical logit, the unit in which a weight's penalty is felt
    """

    data: Regression
    anchor: Floats
    own: Bools
    spread: float

    @classmethod
    def of(cls, logits: Floats, labels: Ints, *, matrix: bool) -> "LinearProblem":
        """Each class reads every logit if `matrix`, and otherwise only its own."""
        finite, masked = mask_apart(logits)
        rows, classes = logits.shape
        if matrix:
            features = np.ones((classes + 1, rows))
            features[:-1] = finite.T
            own = np.eye(classes, classes + 1, dtype=bool)
        else:
            features = np.ones((classes, 2, rows))
            features[:, 0] = finite.T
            own = np.tile([True, False], (classes, 1))
        clipped = np.where(masked, -np.inf, finite)
        temperature = cautious_temperature(clipped, labels)
        data = Regression(features, labels, masked.T.copy() if masked.any() else None)
        return cls(data, own / temperature, own, _typical_variance(clipped, temperature))

    @property
    def least_ridge(self) -> float:
        """The weak prior as a penalty on a bias. On a weight it is `spread` times this."""
        return 1 / (2 * PRIOR_WIDTH**2 * len(self.data.labels))

    def objective(self, penalty: Penalty, *, prior: bool) -> Objective:
        """With `prior`, whatever `penalty` leaves free is weakly tied to the anchor."""
        least = self.least_ridge if prior else 0.0
        ridge = np.where(
            self.own,
            penalty.diagonal or least * self.spread,
            penalty.off_diagonal or least * self.spread,
        )
        ridge[:, -1] = penalty.bias or least
        anchored = penalty.anchored or not penalty.diagonal
        return Objective(self.data, ridge, self.anchor * anchored)

    def solve(self, penalty: Penalty) -> tuple[Floats, bool]:
        """The best theta, and whether the data settle it.

        If they do, it is the exact optimum. If they do not, because a class is absent or can be
        split off without error, the optimum is at infinity, and the weak prior stays in place.
        """
        guarded = self.objective(penalty, prior=True)
        theta, converged = minimise(guarded, self.anchor)
        if not converged:
            warn(
                "The fit did not converge, so its probabilities may be poor. Look for extreme "
                "scores, or use a stronger penalty."
            )
            return theta, True
        ridges = (penalty.off_diagonal, penalty.bias, penalty.diagonal)
        if min(ridges) > 0:
            return theta, True
        if max(ridges) == 0 and self.data.predict(theta)[0].max() < np.log(2) - 1e-6:
            return theta, False  # every row is right, so scaling theta up would help for ever
        exact, settled = minimise(self.objective(penalty, prior=False), theta, may_diverge=True)
        return (exact if settled else theta), settled


def warn_unsettled(labels: Ints, classes: int, remedy: str) -> None:
    """Say why the likelihood has no maximum."""
    absent = np.setdiff1d(np.arange(classes), labels)
    cause = (
        f"labels has no example of class {absent[0]}"
        if len(absent)
        else "A class can be told from the rest with next to no mistakes on these rows"
    )
    warn(
        f"{cause}, so the data do not settle every parameter. A weak prior kept them finite, but "
        f"the result may be overconfident. Use more held-out rows, or {remedy}."
    )


def freeze_parameters(calibrator: object, **dimensions: list[int]) -> None:
    """Replace the named fields by checked, read-only copies with k entries along every axis.

    Each name comes with the numbers of dimensions that it may have. The first one sets k.
    """
    classes = 0
    for name, allowed in dimensions.items():
        values = as_numbers(getattr(calibrator, name), name).astype(np.float64)
        classes = classes or max(len(values), 2)
        shapes = [(classes,) * count for count in allowed]
        if values.shape not in shapes:
            wanted = " or ".join(map(str, shapes))
            raise ValueError(
                f"{name} has shape {values.shape}. For {classes} classes, pass {wanted}."
            )
        refuse_rows(np.isinf(values), name, "is infinite", "Pass finite numbers.")
        values.flags.writeable = False
        object.__setattr__(calibrator, name, values)
