"""Follows the gamma and the neutron band through charge.

At each charge the ratio is a mixture of two Gaussians. Their centres, widths and shares are smooth curves,
straight between knots that lie 15 % apart. The fit starts at a foothold and takes in one more slice on each
side at a time, so each slice starts from where its neighbour's bands were heading. Where a band has no
events, smoothness alone carries it on beside the other, with a share near zero.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline
from scipy.sparse import csr_array
from scipy.special import expit, log_expit

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands.foothold import (
    FEWEST_IN_SLICE,
    MERGED_FOM,
    SLICE_WIDTH,
    Foothold,
    find_foothold,
)
from pulse2rtl.trainer.bands.peaks import figure_of_merit, log_gaussian, memberships, stray_share
from pulse2rtl.trainer.bands.usable import ratio_and_total

_MOST_IN_SLICE = 3000
_STEPS_A_SLICE = 4
_FINAL_STEPS = 15
# How much a curve is expected to change from knot to knot (step), and that change to change (bend).
# Centres and their gap are in units of the gap at the foothold; widths and odds are logarithms.
_CENTRE_BEND, _GAP_STEP, _GAP_BEND = 0.05, 0.05, 0.03
_WIDTH_STEP, _WIDTH_BEND, _WIDTH_RATIO_STEP = 0.2, 0.04, 0.04
_ODDS_STEP = 1.0
# A band has ended where its share is below this part of its share at the foothold.
_ENDED = 0.05


@dataclass(eq=False)
class Bands:
    """Curves over `knots` in log(Q_total). Arrays with two rows hold gamma, then neutron."""

    knots: np.ndarray
    centres: np.ndarray
    log_widths: np.ndarray
    log_odds: np.ndarray
    strays: float
    span: float
    foothold: Foothold

    def at(self, total: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Centres, widths and log shares at each Q_total; the curves are flat beyond the last knots."""
        return self._evaluate(_interpolation(self.knots, np.log(total)))

    def neutron_probability(self, charges: np.ndarray) -> np.ndarray:
        ratio, total = ratio_and_total(charges)
        centres, widths, log_shares = self.at(total)
        # Far enough out the wider Gaussian always wins, even on the other band's side.
        ratio = np.clip(ratio, (centres - widths).min(axis=0), (centres + widths).max(axis=0))
        gamma, neutron = log_shares + log_gaussian(ratio, centres, widths)
        return expit(neutron - gamma)

    def is_stray(self, charges: np.ndarray) -> np.ndarray:
        """A mask of the events that more likely belong to neither band, such as pile-up."""
        ratio, total = ratio_and_total(charges)
        return self._members(ratio, *self.at(total)).sum(axis=0) < 0.5

    def present(self, total: np.ndarray) -> np.ndarray:
        """Whether each band has events at each Q_total."""
        return np.exp(self.at(total)[2]) >= _ENDED * self.foothold.peaks.shares[:, None]

    def resolved(self) -> tuple[float, float]:
        """The range of Q_total around the foothold in which the bands lie apart, or only one is left."""
        total = self.grid()
        centres, widths, _ = self.at(total)
        apart = (figure_of_merit(centres, widths) >= MERGED_FOM) | ~self.present(total).all(axis=0)
        hold = self.foothold
        return best_run(total, apart, (np.log(total) >= hold.low) & (np.log(total) <= hold.high))

    def grid(self) -> np.ndarray:
        """Charges about 2 % apart, from the first knot to the last."""
        return np.exp(np.linspace(self.knots[0], self.knots[-1], 8 * len(self.knots)))

    def _evaluate(self, basis: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        log_odds = basis @ self.log_odds
        log_neutrons = log_expit(log_odds)
        centres, log_widths = (np.array([basis @ row for row in c]) for c in (self.centres, self.log_widths))
        return centres, np.exp(log_widths), np.array([log_neutrons - log_odds, log_neutrons])

    def _members(
        self, ratio: np.ndarray, centres: np.ndarray, widths: np.ndarray, log_shares: np.ndarray
    ) -> np.ndarray:
        return memberships(np.exp(log_shares + log_gaussian(ratio, centres, widths)), self.strays, self.span)[
            0
        ]

    def refine(self, log_total: np.ndarray, ratio: np.ndarray, steps: int) -> None:
        """Expectation-maximisation on these events, with a penalty on every curve's roughness."""
        basis = _interpolation(self.knots, log_total)
        centre_penalty, width_penalty, odds_penalty = _penalties(self.knots, self.foothold)
        for _ in range(steps):
            centres, widths, log_shares = self._evaluate(basis)
            members = self._members(ratio, centres, widths, log_shares)
            z, shares, either = (ratio - centres) / widths, np.exp(log_shares), members.sum(axis=0)
            self.centres += _step(
                self.centres, basis, members * z / widths, members / widths**2, centre_penalty
            )
            self.log_widths += _step(
                self.log_widths, basis, members * (z**2 - 1), members * (z**2 + 1), width_penalty
            )
            surplus = members[1] - either * shares[1]
            # The second term bounds the step where a band turns up that the odds had ruled out.
            curvature = either * shares.prod(axis=0) + np.abs(surplus) / 2
            self.log_odds += _step(self.log_odds, basis, surplus[None], curvature[None], odds_penalty)
            self.strays = stray_share(members)


def follow_bands(charges: np.ndarray) -> Bands:
    """The two bands in usable events. Raises InputError if there is only one."""
    ratio, total = ratio_and_total(charges)
    if len(total) < FEWEST_IN_SLICE:
        raise InputError(
            f"finding two bands takes at least {FEWEST_IN_SLICE} usable events, not {len(total)}"
        )
    log_total = np.log(total)
    hold = find_foothold(log_total, ratio)
    if hold is None:
        raise InputError(
            f"no second population in {len(total):,} events: at no charge does Q_tail / Q_total show "
            f"two peaks with a FOM of {MERGED_FOM} or more. "
            "Check the gates, or record more events of both particles"
        )
    bands = _straight_bands(hold, log_total, span=float(np.ptp(ratio)))
    kept = _thin(log_total, ratio)
    log_total, ratio = log_total[kept], ratio[kept]
    slices_away = np.ceil(np.maximum(hold.low - log_total, log_total - hold.high).clip(0) / SLICE_WIDTH)
    for reach in np.unique(slices_away):
        near = slices_away <= reach
        bands.refine(log_total[near], ratio[near], _STEPS_A_SLICE if reach else _FINAL_STEPS)
    bands.refine(log_total, ratio, _FINAL_STEPS)
    return bands


def best_run(total: np.ndarray, good: np.ndarray, worth: np.ndarray) -> tuple[float, float]:
    """The unbroken run of `good` charges with the most `worth`; open above if it reaches the top."""
    if not good.any():
        raise InputError("no second population can be told from the first at any charge; check the gates")
    runs = np.cumsum(~good)
    chosen = good & (runs == np.bincount(runs[good], weights=worth[good] + 1e-9).argmax())
    return float(total[chosen][0]), np.inf if chosen[-1] else float(total[chosen][-1])


def _straight_bands(hold: Foothold, log_total: np.ndarray, *, span: float) -> Bands:
    count = max(3, int(np.ptp(log_total) / SLICE_WIDTH) + 2)
    knots = log_total.min() - 1e-9 + SLICE_WIDTH * np.arange(count)
    peaks = hold.peaks
    return Bands(
        knots=knots,
        centres=peaks.centres[:, None] + peaks.slope * (knots - hold.middle),
        log_widths=np.log(peaks.widths)[:, None].repeat(count, axis=1),
        log_odds=np.full(count, np.log(peaks.shares[1] / peaks.shares[0])),
        strays=0.01,
        span=span,
        foothold=hold,
    )


def _thin(log_total: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    """Indices that take evenly from crowded slices and keep sparse ones whole, whatever the events' order."""
    slices = (log_total - log_total.min()) // SLICE_WIDTH
    order = np.lexsort((log_total, ratio, slices))
    groups = np.split(order, np.flatnonzero(np.diff(slices[order])) + 1)
    return np.concatenate([group[:: -(-len(group) // _MOST_IN_SLICE)] for group in groups])


def _interpolation(knots: np.ndarray, log_total: np.ndarray) -> csr_array:
    """The events x knots matrix that interpolates a curve."""
    return BSpline.design_matrix(log_total.clip(knots[0], knots[-1]), np.pad(knots, 1, mode="edge"), 1)


def _penalties(knots: np.ndarray, hold: Foothold) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Quadratic forms that measure the roughness of the centres, the log widths and the log odds."""
    step, bend = (d.T @ d for d in (np.diff(np.eye(len(knots)), n, axis=0) for n in (1, 2)))
    each, difference = np.eye(2), np.array([[1, -1], [-1, 1]])
    centres = np.kron(each, bend / _CENTRE_BEND**2)
    centres += np.kron(difference, step / _GAP_STEP**2 + bend / _GAP_BEND**2)
    widths = np.kron(each, step / _WIDTH_STEP**2 + bend / _WIDTH_BEND**2)
    widths += np.kron(difference, step / _WIDTH_RATIO_STEP**2)
    return centres / np.ptp(hold.peaks.centres) ** 2, widths, step / _ODDS_STEP**2


def _step(
    curves: np.ndarray, basis: csr_array, gradient: np.ndarray, curvature: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    """A Newton step for penalised curves, from the likelihood's derivatives at each event."""
    gradient, curvature = (np.concatenate([row @ basis for row in rows]) for rows in (gradient, curvature))
    step = np.linalg.solve(np.diag(curvature + 1e-6) + penalty, gradient - penalty @ curves.ravel())
    return step.reshape(curves.shape)
