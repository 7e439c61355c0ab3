import colour
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgba

import spdkernel as sk
from spdkernel import color, plot
from tests.reference.color import forms

X, P = sk.datasets.load_rit_dupont()
FIELD = color.Ellipsoids(X, P, 1.5)
close = np.testing.assert_allclose


@pytest.fixture(autouse=True)
def figures():
    plt.switch_backend("Agg")
    yield
    plt.close("all")


def outlines(ax):
    return np.array([path.vertices for path in ax.collections[-1].get_paths()])


@pytest.mark.parametrize("view", ["section", "projection"])
def test_drawn_points_lie_on_the_magnified_ellipses(view):
    ax = plot.ellipses(FIELD, "bL", view=view, magnification=3)
    inner = np.ix_(range(19), [2, 0], [2, 0])
    matrices = P[inner] if view == "section" else np.linalg.inv(np.linalg.inv(P)[inner])
    points = outlines(ax)
    close(forms(matrices[:, None], points - X[:, None, [2, 0]]), 4.5**2)
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.texts[0].get_text()) == ("b*", "L*", f"{view}s ×3")
    assert ax.get_xlim()[0] < points[..., 0].min() < points[..., 0].max() < ax.get_xlim()[1]


def test_own_colours_and_layers():
    ax = plot.ellipses(FIELD, label="measured")
    expected = colour.XYZ_to_sRGB(colour.Lab_to_XYZ(X)).clip(0, 1)
    close(ax.collections[0].get_facecolor()[:, :3], expected, atol=2e-3)
    assert plot.ellipses(FIELD, fill=False, color="k", lw=2, ax=ax) is ax
    assert ax.collections[1].get_edgecolor().tolist() == [[0, 0, 0, 1]]
    assert len(ax.collections[1].get_facecolor()) == 0
    plot.ellipses(FIELD[0], magnification=2, ax=ax)
    assert ax.texts[0].get_text() == "sections ×1, sections ×2"
    assert [text.get_text() for text in ax.legend().texts] == ["measured"]
    ax.figure.canvas.draw()


def test_ellipses_in_two_dimensions():
    xy, G = sk.datasets.load_macadam()
    ax = plot.ellipses(color.Ellipsoids(xy, G), magnification=10)
    close(forms(G[:, None], outlines(ax) - xy[:, None]), 100)


@pytest.mark.parametrize("style", [{}, {"color": "r", "alpha": 0.5}])
def test_ellipsoids_fill_their_bounding_box(style):
    ax = plot.ellipsoids(FIELD[0], magnification=4, **style)
    reach = 6 * np.sqrt(np.linalg.inv(P[0]).diagonal())
    close(
        ax.xy_dataLim.get_points(),
        [(X[0] - reach)[1:], (X[0] + reach)[1:]],
        atol=0.03 * reach.max(),
    )
    assert (ax.get_zlabel(), ax.texts[0].get_text()) == ("L*", "ellipsoids ×4")
    ax.figure.canvas.draw()


def test_verdicts(rng):
    steps = rng.standard_normal((50, 3))
    passed = forms(P[3], steps) <= 1.5**2
    ax = plot.verdicts(FIELD[3:4], X[3] + steps)
    lines = {line.get_label(): line.get_xydata() for line in ax.lines}
    close(lines[f"pass ({passed.sum()})"], steps[passed, 1:])
    close(lines[f"fail ({50 - passed.sum()})"], steps[~passed, 1:])
    close(forms(P[3, 1:, 1:], lines["section"]), 1.5**2)
    flat = plot.verdicts(color.Ellipsoids([1, 1], np.eye(2)), [1, 3])
    assert flat.get_legend_handles_labels()[1] == ["tolerance", "pass (0)", "fail (1)"]


@pytest.mark.parametrize("shared", [{"sharex": True}, {"sharex": True, "sharey": True}])
def test_shared_axes(shared):
    figure, (left, middle, right) = plt.subplots(1, 3, **shared)
    plot.verdicts(FIELD[0], X[0] + np.eye(3), ax=left)
    plot.verdicts(FIELD[1], X[1] + 9 * np.eye(3), "CH", ax=middle)
    plot.ellipses(FIELD[0], ax=right)
    figure.canvas.draw()
    assert np.ptp(left.get_xlim()) > 8
    assert middle.get_ylabel() == "ΔH*"


def test_other_spaces_are_not_drawn_as_cielab():
    rgb = FIELD.convert(lambda lab: colour.XYZ_to_sRGB(colour.Lab_to_XYZ(lab)), "RGB")
    ax = plot.ellipses(rgb, "RG")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("R", "G")
    close(ax.collections[0].get_facecolor(), [to_rgba("C0")])
    ax = plot.ellipses(color.Ellipsoids(rgb.centers, rgb.matrices))
    assert ax.get_xlabel() == ""
    close(ax.collections[0].get_facecolor(), [to_rgba("C0")])
    ax = plot.ellipsoids(rgb)
    assert ax.get_zlabel() == "B"
    assert ax.get_zlim()[0] < rgb.centers[:, 2].min() < rgb.centers[:, 2].max() < ax.get_zlim()[1]


@pytest.mark.parametrize("quantity", ["size", "anisotropy"])
def test_field_map(quantity):
    L, b = np.linspace(20, 80, 4), np.linspace(-50, 50, 5)
    points = np.stack(np.broadcast_arrays(L, 10, b[:, None]), -1)
    model = sk.SPDRegressor(kernel="isotropic", bandwidth=200).fit(X, P)
    for field, function in (model, model.predict), [color.ciede2000_metric] * 2:
        axes = np.linalg.eigvalsh(function(points)) ** -0.5
        expected = axes.prod(-1) ** (1 / 3) if quantity == "size" else axes[..., 0] / axes[..., 2]
        ax = plot.field_map(field, L, 10, b, quantity=quantity)
        close(ax.collections[0].get_array(), expected)


def test_the_map_of_the_radius():
    L, b = np.linspace(20, 80, 4), np.linspace(-50, 50, 5)
    model = sk.SPDGaussianProcess().fit(X, P)
    ax = plot.field_map(model, L, 10, b, quantity="radius", level=0.8)
    expected = model.radius(np.stack(np.broadcast_arrays(L, 10, b[:, None]), -1), 0.8)
    close(ax.collections[0].get_array(), expected)
    assert ax.figure.axes[1].get_ylabel().startswith("80% radius")
    with pytest.raises(TypeError, match="needs an SPDGaussianProcess"):
        plot.field_map(color.ciede2000_metric, L, 10, b, quantity="radius")


@pytest.mark.parametrize("quantity", ["size", "radius"])
def test_a_map_over_dates(quantity):
    days, across, L = np.arange(19) * 3, np.array([5, 20, 35]), np.linspace(20, 80, 4)
    start, images = np.datetime64("2024-01-01"), []
    dates = (start + days.astype("m8[D]")).astype(object), start + across.astype("m8[D]")
    for times, axis in (days, across), dates:
        model = sk.SPDGaussianProcess().fit(np.column_stack([times, X[:, 0]]), P)
        images.append(plot.field_map(model, axis, L, quantity=quantity).collections[0].get_array())
    np.testing.assert_allclose(*images, rtol=1e-6)


def test_loo_curve_marks_its_minimum():
    model = sk.SPDRegressor(kernel="isotropic").fit(X, P)
    curve, mark = plot.loo_curve(model).lines
    close(curve.get_ydata(), model.loo_loss(curve.get_xdata()))
    close(mark.get_xydata(), [[model.bandwidth_, curve.get_ydata().min()]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.ellipses(P), "field must be a color.Ellipsoids"),
        (lambda: plot.ellipses(FIELD, view="slice"), "view must be"),
        (lambda: plot.ellipsoids(FIELD, color=["r", "g"]), "color must be one colour"),
        (lambda: plot.loo_curve(color.DifferenceModel.pretrained()), "a fitted SPDRegressor"),
        (
            lambda: plot.field_map(color.DifferenceModel.pretrained().field_, [0, 1], [0, 1]),
            "a number for every other",
        ),
        (lambda: plot.ellipses(FIELD, magnification=0), "magnification is 0"),
        (lambda: plot.ellipsoids(FIELD.section()), "three dimensions"),
        (lambda: plot.verdicts(FIELD, X), "one ellipsoid"),
        (lambda: plot.field_map(color.ciede2000_metric, 50, 0, [0, 1]), "two 1-D arrays"),
        (lambda: plot.field_map(P, [0, 1], [0, 1]), "field must be"),
        (lambda: plot.field_map(P, quantity="hue"), "quantity must be"),
        (lambda: plot.loo_curve(sk.SPDRegressor()), "fitted"),
    ],
)
def test_refusals_leave_no_figure(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
    assert not plt.get_fignums()
