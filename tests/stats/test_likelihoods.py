import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_expit, log_softmax

from skmb._stats import Cox, Gaussian, Multinomial

RNG = np.random.default_rng(0)
WEIGHTS, CODES = RNG.uniform(0.5, 2, 30), RNG.integers(0, 4, 30)
TIMES, EVENTS = RNG.integers(1, 10, 30), RNG.random(30) < 0.7
ENTRIES = TIMES - RNG.integers(1, 8, 30)
AT_RISK = (TIMES[:, None] > ENTRIES) & (TIMES[:, None] <= TIMES)


def partial_likelihood(predictors):
    risks = WEIGHTS * np.exp(predictors[0])
    return EVENTS * (predictors[0] - np.log(AT_RISK @ risks))


CASES = {
    "gaussian": (Gaussian(TIMES, WEIGHTS), lambda p: -((TIMES - p[0]) ** 2) / 2),
    "binary": (
        Multinomial(CODES % 2, 2, WEIGHTS),
        lambda p: log_expit(np.where(CODES % 2, p[0], -p[0])),
    ),
    "multinomial": (
        Multinomial(CODES, 4, WEIGHTS),
        lambda p: log_softmax(p, axis=0)[CODES, range(30)],
    ),
    "cox": (Cox(EVENTS, ENTRIES, TIMES, WEIGHTS), partial_likelihood),
}


@pytest.mark.parametrize("name", CASES)
def test_the_loss_and_its_gradient_are_the_textbooks(name):
    likelihood, by_row = CASES[name]
    predictors = np.random.default_rng(1).normal(size=(likelihood.n_outputs, 30))

    def loss(flat):
        return -WEIGHTS @ by_row(flat.reshape(predictors.shape))

    found = likelihood.derivatives(predictors)
    assert found.loss == pytest.approx(loss(predictors))
    gradient = approx_fprime(predictors.ravel(), loss, 1e-6)
    np.testing.assert_allclose(-found.residuals.ravel(), gradient, atol=1e-4)


@pytest.mark.parametrize("name", CASES)
def test_the_curvatures_and_the_hessian_are_the_gradients_slopes(name):
    likelihood, rng = CASES[name][0], np.random.default_rng(1)
    design, shape = rng.normal(size=(3, 30)), (likelihood.n_outputs, 3)
    predictors = rng.normal(size=shape) @ design
    curvatures = likelihood.derivatives(predictors).curvatures

    def gradient(step):
        moved = predictors + step.reshape(predictors.shape)
        return -likelihood.derivatives(moved).residuals.ravel()

    slopes = approx_fprime(np.zeros(predictors.size), gradient, 1e-7)
    spread = np.kron(np.eye(likelihood.n_outputs), design)
    hessian = likelihood.hessian(design, predictors, curvatures)
    np.testing.assert_allclose(hessian, spread @ slopes @ spread.T, atol=1e-3)
    if name == "cox":
        # Each event takes the outer product of its risk set's shares from the diagonal.
        shares = WEIGHTS * np.exp(predictors) * AT_RISK
        shares /= shares.sum(axis=1, keepdims=True)
        slopes += (shares.T * WEIGHTS * EVENTS) @ shares
    np.testing.assert_allclose(curvatures.ravel(), slopes.diagonal(), atol=1e-4)
