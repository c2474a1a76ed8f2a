"""Each kind of noise is one distribution, in all the ways that it is asked."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from pgmpy_local.model.hybrid import NormalNoise, ShapedNoise, Warp

BENT = Warp(np.array([-3.0, 0, 1, 5]), np.array([-2.0, 0, 3, 4]))
every_noise = pytest.mark.parametrize(
    "noise", [NormalNoise(), NormalNoise(edge=2.0), ShapedNoise(), ShapedNoise(BENT)], ids=repr
)


@every_noise
@pytest.mark.parametrize(("low", "high"), [(-1, 0.5), (1.5, 4), (-9, -8), (7, 7 + 1e-7)])
def test_an_interval_has_the_integral_of_the_density(noise, low, high):
    integral, _ = quad(lambda x: np.exp(noise.log_density(np.array([x]))[0]), low, high, epsabs=0)
    found = noise.log_between(np.array([low], float), np.array([high], float))
    assert found.item() == pytest.approx(np.log(integral), abs=1e-5)


@every_noise
def test_quantiles_undo_the_cdf(noise):
    shares = np.array([1e-9, 0.01, 0.3, 0.5, 0.999])
    np.testing.assert_allclose(noise.cdf(noise.quantiles(shares)), shares)


def test_past_its_edge_normal_noise_falls_off_at_a_steady_rate():
    noise = NormalNoise(edge=3.0)
    np.testing.assert_allclose(noise.log_density(np.array([-2.9, 1])), norm.logpdf([-2.9, 1]))
    np.testing.assert_allclose(np.diff(noise.log_density(np.array([1e3, 1e3 + 1]))), -3, rtol=1e-3)
