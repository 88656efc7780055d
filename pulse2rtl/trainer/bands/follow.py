"""Follows the gamma and the neutron band through charge.

The fit starts at a foothold and takes in one more slice on each side at a time, so each slice starts from
where its neighbour's bands were heading. Where a band has no events, smoothness alone carries it on beside
the other, with a share near zero.
"""

from dataclasses import replace

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import block_diag, cho_factor, cho_solve

from pulse2rtl.errors import InputError
from pulse2rtl.trainer.bands.curves import Bands, Section
from pulse2rtl.trainer.bands.foothold import FEWEST_EVENTS, MERGED_FOM, SLICE_WIDTH, Foothold, find_foothold
from pulse2rtl.trainer.bands.peaks import memberships, stray_share
from pulse2rtl.trainer.bands.usable import GAMMA, NEUTRON, ratio_and_total, training_charges

_MOST_IN_SLICE = 2000
_STEPS_A_SLICE = 4
_SETTLING_STEPS = 15
# How much a curve is expected to change from knot to knot (step), and that change to change (bend).
# Centres and their gap are in units of the gap at the foothold; widths and odds are logarithms.
_CENTRE_BEND, _GAP_STEP, _GAP_BEND = 0.05, 0.05, 0.03
_WIDTH_STEP, _WIDTH_BEND, _WIDTH_RATIO_STEP = 0.2, 0.04, 0.04
_ODDS_STEP = 1.0
_HELD_STEP = 0.01
_MOST_GAMMAS_ASTRAY = 0.2


def follow_bands(charges: np.ndarray, gammas: np.ndarray | None = None) -> Bands:
    """The two bands in usable events. Raises InputError if there is only one.

    `gammas` are the charges of a pure gamma run. They join the events, but only ever in the gamma band.
    """
    pooled = charges if gammas is None else np.concatenate([charges, training_charges(gammas)])
    if len(pooled) < FEWEST_EVENTS:
        raise InputError(f"finding two bands takes at least {FEWEST_EVENTS} usable events, not {len(pooled)}")
    hold = find_foothold(pooled)
    if hold is None:
        raise InputError(
            f"no second population in {len(pooled):,} events: at no charge does Q_tail / Q_total show "
            f"two peaks with a FOM of {MERGED_FOM} or more. "
            "Check the gates, or record more events of both particles"
        )
    ratio, total = ratio_and_total(pooled)
    log_total, anchored = np.log(total), np.arange(len(pooled)) >= len(charges)
    _check_anchor(hold, log_total[anchored], ratio[anchored])
    bands = _straight_bands(hold, log_total, span=float(np.ptp(ratio)))
    penalty = _roughness(len(bands.knots), hold)
    kept = _thin(log_total, ratio)
    slices_away = np.ceil(np.maximum(hold.low - log_total, log_total - hold.high).clip(0) / SLICE_WIDTH)[kept]
    for reach in np.unique(slices_away):
        near = kept[slices_away <= reach]
        steps = _SETTLING_STEPS if reach in (0, slices_away.max()) else _STEPS_A_SLICE
        bands = _refine(bands, log_total[near], ratio[near], anchored[near], penalty, steps)
    return bands


def _check_anchor(hold: Foothold, log_total: np.ndarray, ratio: np.ndarray) -> None:
    level = ratio - hold.peaks.slope * (log_total - hold.middle)
    astray = level[(log_total >= hold.low) & (log_total <= hold.high)] > hold.peaks.valley
    if astray.sum() > _MOST_GAMMAS_ASTRAY * len(astray):
        raise InputError(
            f"{astray.mean():.0%} of the gamma run lies in the upper band, where neutrons belong. "
            "Check that it is a pure gamma run, taken with the same gain and gates"
        )


def _straight_bands(hold: Foothold, log_total: np.ndarray, *, span: float) -> Bands:
    knots = log_total.min() - 1e-9 + SLICE_WIDTH * np.arange(max(3, int(np.ptp(log_total) / SLICE_WIDTH) + 2))
    peaks = hold.peaks
    levels = np.r_[peaks.centres, np.log(peaks.widths), np.log(peaks.shares[NEUTRON] / peaks.shares[GAMMA])]
    curves = levels[:, None].repeat(len(knots), axis=1)
    curves[:2] += peaks.slope * (knots - hold.middle)
    return Bands(knots, curves, strays=0.01, span=span, foothold=hold)


def _thin(log_total: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    """Indices that take evenly from crowded slices and keep sparse ones whole, whatever the events' order."""
    slices = (log_total - log_total.min()) // SLICE_WIDTH
    order = np.lexsort((log_total, ratio, slices))
    groups = np.split(order, np.flatnonzero(np.diff(slices[order])) + 1)
    return np.concatenate([group[:: -(-len(group) // _MOST_IN_SLICE)] for group in groups])


def _roughness(knots: int, hold: Foothold) -> np.ndarray:
    """The quadratic form that measures how rough the curves are, laid end to end."""
    step, bend = (d.T @ d for d in (np.diff(np.eye(knots), n, axis=0) for n in (1, 2)))
    each, difference = np.eye(2), np.array([[1, -1], [-1, 1]])
    centres = np.kron(each, bend / _CENTRE_BEND**2)
    centres += np.kron(difference, step / _GAP_STEP**2 + bend / _GAP_BEND**2)
    widths = np.kron(each, step / _WIDTH_STEP**2 + bend / _WIDTH_BEND**2)
    widths += np.kron(difference, step / _WIDTH_RATIO_STEP**2)
    if not hold.overlapping:
        # Free to bend, either band would take in the other's events as well.
        centres += np.kron(each, step / _HELD_STEP**2)
    return block_diag(centres / np.ptp(hold.peaks.centres) ** 2, widths, step / _ODDS_STEP**2)


def _refine(
    bands: Bands,
    log_total: np.ndarray,
    ratio: np.ndarray,
    anchored: np.ndarray,
    penalty: np.ndarray,
    steps: int,
) -> Bands:
    """Expectation-maximisation on these events: each step is a Newton step on the penalised likelihood."""
    basis = BSpline.design_matrix(log_total, np.pad(bands.knots, 1, mode="edge"), 1)
    gather = basis.T.tocsr()
    curves, strays = bands.curves, bands.strays
    for _ in range(steps):
        section = Section.of(np.array([basis @ curve for curve in curves]))
        densities = np.exp(section.log_densities(ratio))
        densities[NEUTRON, anchored] = 0
        members, _ = memberships(densities, strays, bands.span)
        gradient, curvature = (
            np.concatenate([gather @ row for row in rows]) for rows in _derivatives(section, ratio, members)
        )
        step = cho_solve(cho_factor(np.diag(curvature + 1e-6) + penalty), gradient - penalty @ curves.ravel())
        curves, strays = curves + step.reshape(curves.shape), stray_share(members)
    return replace(bands, curves=curves, strays=strays)


def _derivatives(section: Section, ratio: np.ndarray, members: np.ndarray) -> tuple[list, list]:
    """The log likelihood's gradient and curvature at each event, a row for each curve."""
    z, shares = (ratio - section.centres) / section.widths, np.exp(section.log_shares)
    either, precision = members.sum(axis=0), members / section.widths
    surplus = members[NEUTRON] - either * shares[NEUTRON]
    # The second term bounds the step where a band turns up that the odds had ruled out.
    odds_curvature = either * shares[GAMMA] * shares[NEUTRON] + np.abs(surplus) / 2
    gradient = [*(precision * z), *(members * (z**2 - 1)), surplus]
    return gradient, [*(precision / section.widths), *(members * (z**2 + 1)), odds_curvature]
