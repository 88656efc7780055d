"""The picture of a file: for each channel, its pulses and its ratio against charge."""

import io
import warnings

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pulse2rtl.inspection.survey import LISTED_CLASSES, Survey
from pulse2rtl.report import drawing
from pulse2rtl.trainer.bands.usable import ratio_and_total

MOST_CHANNELS = 8
LABEL_LENGTH = 24
SPECTRUM_BINS = 100
# In the PNG's metadata, where it marks a picture that may be drawn again.
MAKER = "pulse2rtl inspect"


def picture(surveys: list[Survey]) -> bytes:
    """A PNG of the busiest channels."""
    busiest = sorted(surveys, key=lambda survey: -survey.events)[:MOST_CHANNELS]
    shown, (width, height) = [survey for survey in surveys if survey in busiest], drawing.PANEL_INCHES
    with drawing.style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, png = Figure((2.2 * width, 1.2 * height * len(shown)), layout="constrained"), io.BytesIO()
        for survey, (left, right) in zip(shown, figure.subplots(len(shown), 2, squeeze=False), strict=True):
            _draw(survey, left, right)
        figure.savefig(png, format="png", metadata={"Software": MAKER})
    return png.getvalue()


def _draw(survey: Survey, left: Axes, right: Axes) -> None:
    sample, colours = survey.sample, np.zeros(len(survey.sample), int)
    if sample.labels is not None and len(survey.classes) <= LISTED_CLASSES:
        labels, colours = np.unique(sample.labels, return_inverse=True)
        patches = [Patch(color=colour) for colour in drawing.COLOURS[: len(labels)]]
        right.legend(
            patches, [str(label)[:LABEL_LENGTH] for label in labels], loc="upper left", bbox_to_anchor=(1, 1)
        )
    channel = "" if survey.channel is None else f"Channel {survey.channel}: "
    if sample.charges:
        left.hist(sample.samples[:, 1], SPECTRUM_BINS, histtype="stepfilled", log=True)
        left.yaxis.set_major_formatter("{x:,g}")
        left.yaxis.set_minor_formatter("")
        left.set(title=f"{channel}Spectrum", xlabel="Q_total", ylabel="Events")
    else:
        drawing.draw_pulses(left, sample.samples, colours)
        left.set(title=f"{channel}Pulses and their mean", xlabel="Sample", ylabel="ADC counts")
    right.set(title=f"{channel}Ratio against charge", xlabel="Q_total", ylabel="Q_tail / Q_total")
    if survey.charges is None:
        right.text(0.5, 0.5, "No pulse to set gates on", ha="center", transform=right.transAxes)
    else:
        ratios = ratio_and_total(survey.charges)[0]
        drawing.draw_charges(right, ratios, survey.charges[:, 1], np.where(survey.clipped, -1, colours))
