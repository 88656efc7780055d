"""`shrink = true`: pick the smallest candidate, check it once on held-out pulses, and say what it cost."""

from dataclasses import replace

import numpy as np

from pulse2rtl.agreement import Agreement
from pulse2rtl.design import Design
from pulse2rtl.evidence import NO_CLASS
from pulse2rtl.recipes.outcome import Context, Outcome
from pulse2rtl.trainer.assessment import HELD_OUT_SHARE
from pulse2rtl.trainer.shrink import BOUNDARY_BUDGET, ErrorBudget, boundary_designs, smaller_svms

KEPT = "Shrink: keeping the unshrunk model"
OF_THE_UNSHRUNK = ("precision", "confusion", "label_merit", "score_merit")


def shrunk_svm(original: Outcome, pulses: np.ndarray, truth: np.ndarray, context: Context) -> Outcome:
    """`pulses` and their class indices `truth` are the training set."""
    options, evidence, before = context.job.model, original.evidence, original.design
    budget = ErrorBudget(options.shrink_share or ErrorBudget.relative, (options.shrink_points or 0) / 100)
    known = evidence.true_classes != NO_CLASS
    checked_on = int(known.sum())
    needed = budget.pulses_needed(float(np.mean(before.evaluate(pulses)["class"] != truth)))
    if needed is None or needed > checked_on:
        amount = (
            f"about {round(needed / HELD_OUT_SHARE, -2):,.0f} pulses"
            if needed
            else "a model that makes errors"
        )
        context.say(
            f"{KEPT}. Showing that the budget holds takes {amount}, and there are "
            f"{len(pulses) + checked_on:,}; on easy data, allow a few points with [model] shrink_points"
        )
        return original
    found = smaller_svms(before, pulses, truth, budget=budget, checked_on=checked_on, n_jobs=context.n_jobs)
    best = min(found, key=lambda candidate: context.area(candidate.design), default=None)
    if best is None or context.area(best.design) >= context.area(before):
        context.say(f"{KEPT}, since no smaller one was found within the budget; more pulses may find one")
        return original
    wrong, wrong_before = (
        design.evaluate(evidence.pulses[known])["class"] != evidence.true_classes[known]
        for design in (best.design, before)
    )
    excess, allowed = budget.excess(wrong, wrong_before), budget.allowed_rise(wrong_before.mean())
    cost = (
        f"held-out error {wrong_before.mean():.2%} -> {wrong.mean():.2%}, a rise of at most "
        f"{100 * (excess + allowed):.3f} points at 95 % where {100 * allowed:.3f} are allowed"
    )
    if excess > 0:
        context.say(f"{KEPT}. The smaller one failed its check: {cost}")
        return original
    context.say(f"Shrunk to {best.description}: {_gain(before, best.design, context)}; {cost}")
    metrics = {name: value for name, value in evidence.metrics.items() if name not in OF_THE_UNSHRUNK}
    metrics |= {"accuracy": 1 - float(wrong.mean()), "shrunk": best.description}
    classes = np.where(evidence.float_classes == NO_CLASS, NO_CLASS, best.float_classes(evidence.pulses))
    return Outcome(best.design, replace(evidence, float_classes=classes, metrics=metrics))


def shrunk_knn(original: Outcome, pulses: np.ndarray, context: Context) -> Outcome:
    """Every decision counts here, an unresolved event's too. `pulses` are those that are not held out."""
    evidence, before = original.evidence, original.design
    budget = context.job.model.shrink_share or BOUNDARY_BUDGET
    checked_on = len(evidence.pulses)
    if Agreement(0, checked_on).upper_bound > budget:
        needed = round(3 / budget / HELD_OUT_SHARE, -2)
        context.say(
            f"{KEPT}. Showing that the budget holds takes at least {needed:,.0f} events, "
            f"and there are {len(pulses) + checked_on:,}"
        )
        return original
    answers = before.evaluate(pulses)["class"]
    for design in boundary_designs(before, pulses):
        expected = checked_on * np.mean(design.evaluate(pulses)["class"] != answers)
        if Agreement(round(expected + np.sqrt(expected)), checked_on).upper_bound <= budget:
            break
    knn_classes, classes = (each.evaluate(evidence.pulses)["class"] for each in (before, design))
    agreement = Agreement.between(knn_classes, classes, budget)
    if agreement.upper_bound > budget or context.area(design) >= context.area(before):
        context.say(f"{KEPT}, since no smaller boundary table is within the budget: {agreement}")
        return original
    context.say(f"Shrunk to a boundary table: {_gain(before, design, context)}; {agreement}")
    return Outcome(
        design,
        replace(
            evidence,
            float_classes=knn_classes,
            budget=budget,
            metrics=evidence.metrics | {"shrunk": "a boundary table"},
        ),
    )


def _gain(before: Design, after: Design, context: Context) -> str:
    return (
        f"estimated area {context.area(before):,} -> {context.area(after):,}, "
        f"multiplies {before.operations.multiplies:,} -> {after.operations.multiplies:,}"
    )
