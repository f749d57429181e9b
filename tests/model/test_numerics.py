import numpy as np
import pytest
from scipy import ndimage
from scipy.stats import multivariate_normal

from napari_moldrestore.model import algebra, grids, hypotheses, mixture
from napari_moldrestore.model.bands import averaging_weights, from_log, interpolation, to_log
from napari_moldrestore.model.layer import HUES, Covered, Layer, Optics
from napari_moldrestore.model.registration import find_registration


@pytest.mark.parametrize(("bands", "pixels"), [(1, 3), (4, 64), (18, 150)])
def test_the_predictive_precision_agrees_with_lapack(bands, pixels):
    rng = np.random.default_rng(bands)
    roots = rng.normal(size=(pixels, bands, bands + 3))
    covariance = algebra.stacked(roots @ roots.mT)
    gain, noise = rng.uniform(0.2, 1, (2, bands, pixels)).astype(np.float32)
    jacobian, variance = rng.normal(size=(3, bands, pixels)).astype(np.float32), np.full((3, pixels), 0.5, np.float32)
    precision, log_determinant = algebra.predictive_precision(covariance, gain, jacobian, variance, noise)
    whole = covariance * gain * gain[:, None] + 0.5 * np.einsum("lin,ljn->ijn", jacobian, jacobian)
    whole = (whole + np.eye(bands)[..., None] * noise).T.astype(float)
    assert np.allclose(precision.T, np.linalg.inv(whole), atol=1e-3)
    assert np.allclose(log_determinant, np.linalg.slogdet(whole)[1], atol=1e-2)


@pytest.mark.parametrize("seed", range(8))
def test_wide_bands_keep_their_means_when_interpolated(seed):
    rng = np.random.default_rng(seed)
    nm = np.sort(np.r_[450, 850, rng.uniform(400, 2500, rng.integers(3, 400))])
    good = np.isin(nm, [450, 850]) | (rng.random(len(nm)) < 0.8)
    weights = averaging_weights(nm, good, 810)
    assert np.array_equal(weights.any(axis=1), good)
    assert not (weights[nm < 810].any(axis=0) & weights[nm >= 810].any(axis=0)).any()
    assert np.allclose(interpolation(nm, weights, 810) @ weights, np.eye(weights.shape[1]), atol=1e-4)


def test_the_layer_obeys_beer_lambert_when_clear_and_kubelka_munk_when_thick():
    paint, depth = np.array([0.1, 0.4, 0.8]), np.array([0.2, 0.5, 1.0])
    assert np.allclose(from_log(Optics(to_log(paint), depth, 0 * depth).look), paint * np.exp(-2 * depth), atol=1e-6)
    thick = from_log(Optics(to_log(paint), 50 * depth, np.full(3, 50.0)).look)
    assert np.allclose((1 - thick) ** 2 / (2 * thick), depth)


@pytest.mark.parametrize("seed", range(3))
def test_the_layers_derivatives_match_finite_differences(seed):
    rng, step = np.random.default_rng(seed), 1e-6
    curves = rng.uniform(0.1, 0.5, (4 + HUES, 5))
    paint, state = to_log(rng.uniform(0.05, 0.9, (5, 6))), rng.uniform(0.5, 1.5, (2 + HUES, 6))

    def covered(curves, paint, state):
        return Covered(Layer(*np.split(curves, [2, 4]), np.zeros(5), np.eye(2)), paint, state)

    def slope(*moved):
        return (covered(*moved).look - at.look) / step

    at = covered(curves, paint, state)
    assert np.allclose(slope(curves, paint + step, state), at.by_paint, atol=1e-4)
    by_state = [slope(curves, paint, state + step * unit[:, None]) for unit in np.eye(len(state))]
    assert np.allclose(by_state, at.jacobian, atol=1e-4)
    by_curves = [slope(curves + step * unit[:, None], paint, state) for unit in np.eye(len(curves))]
    assert np.allclose(by_curves, at.by_curves(), atol=1e-4)


def test_a_mixtures_density_agrees_with_scipy():
    points = np.random.default_rng(0).normal(size=(2000, 3)) @ [[1, 0.5, 0], [0, 1, 0], [0.3, 0, 0.4]]
    terms = mixture.quadratic_terms(points)
    fitted = mixture.fit_mixture(terms, np.ones((1, len(points)), np.float32), np.zeros((3, 3)))
    expected = multivariate_normal(points.mean(axis=0), np.cov(points.T, bias=True)).logpdf(points)
    assert np.allclose(mixture.log_density(fitted, terms) - 1.5 * np.log(2 * np.pi), expected, atol=1e-2)


def test_shifts_between_bands_are_measured_and_none_is_invented():
    rng = np.random.default_rng(0)
    scene = ndimage.gaussian_filter(0.2 + 0.5 * (ndimage.gaussian_filter(rng.normal(size=(120, 120)), 4) > 0), 1)
    shifts = rng.uniform(-0.7, 0.7, (7, 2))
    shifts -= np.median(shifts, axis=0)
    image = np.dstack([ndimage.shift(scene, shift, mode="nearest") for shift in shifts]).astype(np.float32)
    assert np.abs(find_registration(image, rng)[:, :2] - shifts).max() < 0.1
    agreeing = scene[..., None] * np.linspace(0.5, 1, 7) + rng.normal(0, 0.003, image.shape)
    assert find_registration(agreeing.astype(np.float32), rng) is None


def test_lines_are_told_from_spots_and_from_a_tide_line():
    rows, columns = np.indices((60, 120))
    line, spot = np.abs(rows - columns) < 2, np.hypot(rows - 12, columns - 50) < 3
    tide = np.where(columns > 92, 0.5, 1.0) * (columns >= 90)
    amounts = (line + spot + tide).astype(np.float32)
    assert np.array_equal(grids.without_lines(amounts), spot + tide)
    height = grids.line_height(amounts)
    assert height[30, 30] > 0.5
    assert height[12, 50] == 0


@pytest.mark.parametrize("bands", [1, 3, 10, 19])
def test_the_table_of_densities_is_students_t(bands):
    rng = np.random.default_rng(bands)
    distances, log_determinants = rng.exponential(8, (6, 50)), rng.normal(-60, 3, (6, 1))
    shares, twice_power = rng.random((3, 50), np.float32), hypotheses.TAIL + bands
    logs = -log_determinants / 2 - twice_power / 2 * np.log1p(distances / hypotheses.TAIL)
    scales = np.exp(log_determinants / twice_power).astype(np.float32)
    table = (scales * (1 + distances / hypotheses.TAIL)).astype(np.float32)
    least = hypotheses._to_densities(table, scales[:, 0].copy(), twice_power, shares)
    assert np.allclose(-twice_power / 2 * np.log(least), logs.max(axis=0), atol=1e-3)
    assert np.allclose(table, np.exp(logs - logs.max(axis=0)) * np.tile(shares, (2, 1)), rtol=1e-3, atol=1e-10)
