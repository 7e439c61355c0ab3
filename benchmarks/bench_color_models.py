"""The colour differences that are learned from observers: predictions, and fits."""

import colour
import numpy as np

from spdkernel import color
from tests.reference.color import random_colors
from tests.reference.color_data import load_combvd
from tests.reference.panels import Panel, surface_colors

from .harness import Case, Figure, Rival, timed
from .memory import extra_megabytes

MILLION = 1_000_000


def predictions(rng):
    lab1 = random_colors(rng, MILLION)
    lab2 = lab1 + rng.standard_normal(lab1.shape)
    panel = Panel(rng, (2, 1.2, 1), 0.2)
    own = color.DifferenceModel().fit(*panel.differences(surface_colors(rng, 300)))
    for name, ours, x, y, target in [
        ("delta_e, 1M small differences", color.delta_e, lab1, lab2, 5),
        ("delta_e, 1,000 small differences", color.delta_e, lab1[:1000], lab2[:1000], None),
        ("delta_e, one small difference", color.delta_e, lab1[0], lab2[0], None),
        ("delta_e, 100,000 large differences", color.delta_e, *lab1.reshape(10, -1, 3)[:2], None),
        ("DifferenceModel.predict, own factors, 1M", own.predict, lab1, lab2, None),
    ]:
        formula = Rival(
            "colour-science's CIEDE2000",
            lambda x=x, y=y: colour.difference.delta_E_CIE2000(x, y),
            target,
            compared=False,
        )
        yield Case(name, lambda ours=ours, x=x, y=y: ours(x, y), [formula])
    setup = "from spdkernel import color; x = rng.uniform(0, 60, (1500, 2000, 3)); y = x + 3"
    yield Figure(
        "delta_e, two images of 3M pixels: extra memory",
        lambda: f"{extra_megabytes(setup, 'color.delta_e(x, y)'):.0f} MB",
    )


def fits(rng):
    def seconds(model, *arguments):
        return timed(lambda: model.fit(*arguments))[1]

    def combvd(with_sources):
        data = load_combvd()
        sources = data.experiments if with_sources else None
        return seconds(color.DifferenceModel(), *data.columns(slice(None)), sources)

    def ten_times():
        """Each copy is moved a little, and has noise of its own."""
        lab1, lab2, visual, weights = (
            np.concatenate([each] * 10) for each in load_combvd().columns(slice(None))
        )
        shifts, noise = rng.standard_normal(lab1.shape), rng.lognormal(0, 0.1, len(visual))
        many = seconds(
            color.DifferenceModel(), lab1 + shifts, lab2 + shifts, visual * noise, weights
        )
        return f"{many / combvd(False):.1f} times as long"

    def verdicts():
        history = Panel(rng, (2, 1.2, 1), 0.2).verdicts(surface_colors(rng, 1000).repeat(5, axis=0))
        return f"{seconds(color.VerdictModel(), *history):.1f} s"

    yield Figure("DifferenceModel.fit, all of COMBVD", lambda: f"{combvd(False):.1f} s", "≤ 5 s")
    yield Figure("DifferenceModel.fit, the same with sources", lambda: f"{combvd(True):.1f} s")
    yield Figure("DifferenceModel.fit, ten times as many pairs", ten_times, "≤ 12 times")
    yield Figure("VerdictModel.fit, 5 verdicts at each of 1,000 standards", verdicts)


def cases():
    rng = np.random.default_rng(12)
    yield from predictions(rng)
    yield from fits(rng)
