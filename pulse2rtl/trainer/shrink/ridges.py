"""A score made of a few one-variable polynomials, each of one dot product, fitted by the logistic loss."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.decomposition import PCA

from pulse2rtl.blocks import in_blocks, some_of

SEARCHED_COMPONENTS = 12
PCA_PULSES = 10_000
STARTS = 3
ITERATIONS = 250
NEWTON_STEPS = 25
# As a Gaussian prior: keeps the fit finite where the classes do not overlap.
PENALTY = 1e-2


@dataclass(frozen=True, eq=False)
class Ridges:
    """`weights` are rows on raw samples. `curvatures` say, for each, what an error in it adds to the loss."""

    weights: np.ndarray
    curvatures: list[np.ndarray]


def powers(z: np.ndarray, degree: int) -> np.ndarray:
    """Columns 1, then z0, z0^2, ..., then z1, ..."""
    stacked = np.cumprod(np.repeat(z[:, :, None], degree, axis=2), axis=2)
    return np.column_stack([np.ones(len(z)), stacked.reshape(len(z), -1)])


def _penalised_loss(scores: np.ndarray, later: np.ndarray, parameters: np.ndarray) -> float:
    return np.logaddexp(0, np.where(later, -scores, scores)).sum() + PENALTY * parameters @ parameters / 2


def logistic_fit(columns: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Coefficients of the columns, by Newton's method with the step halved until it helps."""

    def loss(coefficients: np.ndarray) -> float:
        return _penalised_loss(columns @ coefficients, later, coefficients)

    coefficients = np.zeros(columns.shape[1])
    best = loss(coefficients)
    for _ in range(NEWTON_STEPS):
        chance = expit(columns @ coefficients)
        hessian = (columns.T * (chance * (1 - chance))) @ columns + PENALTY * np.eye(len(coefficients))
        step = np.linalg.solve(hessian, columns.T @ (later - chance) - PENALTY * coefficients)
        while (trial := loss(coefficients + step)) > best and np.abs(step).max() > 1e-9:
            step /= 2
        coefficients, gain, best = coefficients + step, best - trial, trial
        if gain < 0.05:
            break
    return coefficients


class RidgeFitter:
    """Works in the leading principal components. With `level_free`, every row sums to zero."""

    def __init__(self, pulses: np.ndarray, later: np.ndarray, *, level_free: bool) -> None:
        self.pulses, self.later = pulses, later
        some = pulses[some_of(len(pulses), PCA_PULSES)].astype(float)
        some -= some.mean(axis=1, keepdims=True) * level_free
        pca = PCA(min(SEARCHED_COMPONENTS, *some.shape), random_state=0).fit(some)
        real = pca.explained_variance_ratio_ > 1e-12
        self.basis = pca.components_[real] / np.sqrt(pca.explained_variance_[real, None])
        self.values = in_blocks(lambda block: block @ self.basis.T, pulses)
        self.values -= self.values.mean(axis=0)
        self.linear = logistic_fit(powers(self.values, 1), later)[1:]

    def fit(self, count: int, degree: int) -> Ridges:
        rng = np.random.default_rng(count)
        first = self.linear / np.linalg.norm(self.linear)
        # The others start among the leading components, where a pulse's timing and size vary.
        leading = 0.5 ** np.arange(len(first))
        starts = [
            np.vstack([first, leading * rng.normal(size=(count - 1, len(first)))]) for _ in range(STARTS)
        ]
        fits = [self._descend(start, degree) for start in starts[: STARTS if count > 1 else 1]]
        _, directions, coefficients = min(fits, key=lambda fit: fit[0])
        scores, slopes = self._forward(directions, coefficients, degree)[1:]
        doubt = expit(scores) * expit(-scores)
        # Only pulses near the threshold say anything about the curvature.
        near = np.argsort(-doubt)[:PCA_PULSES]
        curvatures = [
            np.atleast_2d(np.cov(self.pulses[near].T, aweights=doubt[near] * slope[near] ** 2 + 1e-12))
            for slope in slopes.T
        ]
        return Ridges(directions @ self.basis, curvatures)

    def _forward(
        self, directions: np.ndarray, coefficients: np.ndarray, degree: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The powers, the scores, and the scores' slope along each direction."""
        z = self.values @ directions.T
        columns, slopes = powers(z, degree), np.zeros_like(z)
        for power, terms in reversed(list(enumerate(coefficients[1:].reshape(-1, degree).T, 1))):
            slopes = slopes * z + power * terms
        return columns, columns @ coefficients, slopes

    def _descend(self, start: np.ndarray, degree: int) -> tuple[float, np.ndarray, np.ndarray]:
        start = start / np.linalg.norm(start, axis=1, keepdims=True)

        def unpacked(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return vector[: start.size].reshape(start.shape), vector[start.size :]

        def loss(vector: np.ndarray) -> tuple[float, np.ndarray]:
            columns, scores, slopes = self._forward(*unpacked(vector), degree)
            misses = expit(scores) - self.later
            gradient = np.r_[((slopes * misses[:, None]).T @ self.values).ravel(), misses @ columns]
            return _penalised_loss(scores, self.later, vector), gradient + PENALTY * vector

        vector = np.r_[start.ravel(), logistic_fit(powers(self.values @ start.T, degree), self.later)]
        found = minimize(
            loss, vector, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS, "maxcor": 30}
        )
        return found.fun, *unpacked(found.x)
