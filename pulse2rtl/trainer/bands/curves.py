"""The gamma and the neutron band as curves through charge.

At each charge the ratio is a mixture of two Gaussians. Their centres, widths and shares are straight between
knots in log(Q_total), and flat beyond the last.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands.foothold import MERGED_FOM, Foothold
from pulse2rtl.trainer.bands.peaks import figure_of_merit, log_gaussian, memberships
from pulse2rtl.trainer.bands.usable import ratio_and_total, within

# A band has ended where its share is below this part of its share at the foothold.
_ENDED = 0.05


class Section(NamedTuple):
    """The bands at some charges. Each array is (gamma, neutron) x charge; widths are sigmas."""

    centres: np.ndarray
    widths: np.ndarray
    log_shares: np.ndarray

    @classmethod
    def of(cls, curves: np.ndarray) -> "Section":
        """From rows laid out as in `Bands.curves`."""
        log_neutrons = log_expit(curves[4])
        return cls(curves[:2], np.exp(curves[2:4]), np.array([log_neutrons - curves[4], log_neutrons]))

    def log_densities(self, ratio: np.ndarray) -> np.ndarray:
        return self.log_shares + log_gaussian(ratio, self.centres, self.widths)


@dataclass(frozen=True, eq=False)
class Bands:
    """`curves` has a column a knot and five rows: two centres, two log widths, the log odds of a neutron.

    A share `strays` of the events belongs to neither band and is spread over a `span` of the ratio.
    """

    knots: np.ndarray
    curves: np.ndarray
    strays: float
    span: float
    foothold: Foothold

    def at(self, total: np.ndarray) -> Section:
        log_total = np.log(total)
        return Section.of(np.array([np.interp(log_total, self.knots, curve) for curve in self.curves]))

    def neutron_probability(self, charges: np.ndarray) -> np.ndarray:
        ratio, total = ratio_and_total(charges)
        centres, widths, _ = section = self.at(total)
        # Far enough out the wider Gaussian always wins, even on the other band's side.
        ratio = np.clip(ratio, (centres - widths).min(axis=0), (centres + widths).max(axis=0))
        gamma, neutron = section.log_densities(ratio)
        return expit(neutron - gamma)

    def trusted(self, charges: np.ndarray) -> np.ndarray:
        """A mask of the resolved events, less those that more likely belong to neither band, like pile-up."""
        ratio, total = ratio_and_total(charges)
        members, _ = memberships(np.exp(self.at(total).log_densities(ratio)), self.strays, self.span)
        return within(total, self.resolved()) & (members.sum(axis=0) > 0.5)

    def resolved(self) -> tuple[float, float]:
        """The range of Q_total around the foothold in which the bands lie apart, or only one is left."""
        total, hold = self.grid(), self.foothold
        centres, widths, log_shares = self.at(total)
        ended = np.exp(log_shares) < _ENDED * hold.peaks.shares[:, None]
        apart = (figure_of_merit(centres, widths) >= MERGED_FOM) | ended.any(axis=0)
        return best_run(total, apart, worth=within(np.log(total), (hold.low, hold.high)))

    def grid(self) -> np.ndarray:
        """Charges about 2 % apart, from the first knot to the last."""
        return np.exp(np.linspace(self.knots[0], self.knots[-1], 8 * len(self.knots)))


def best_run(total: np.ndarray, good: np.ndarray, *, worth: np.ndarray) -> tuple[float, float]:
    """The unbroken run of `good` charges with the most `worth`; open above if it reaches the top."""
    if not good.any():
        raise InputError("no second population can be told from the first at any charge; check the gates")
    runs = np.cumsum(~good)
    chosen = good & (runs == np.bincount(runs[good], weights=worth[good] + 1e-9).argmax())
    return float(total[chosen][0]), np.inf if chosen[-1] else float(total[chosen][-1])
