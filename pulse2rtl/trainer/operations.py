"""Adds and multiplies a pulse of the models that a core is compared with."""

from math import comb

from sklearn.svm import SVC

from pulse2rtl.design import Operations
from pulse2rtl.trainer.pca_svm import PcaSvm


def paper_svm(samples: int, components: int, kernel: str) -> Operations:
    """Table 9 of Guerrero-Morejon et al., whose formulas sum over components, not support vectors."""
    p, k = samples, components
    if kernel == "linear":
        return Operations((k - 1) * p + k, k * p + k)
    return Operations((k - 1) * p + 2 * k - 1, k * p + 5 * k)


def paper_network(samples: int) -> Operations:
    """The totals of their Table 8, for the 8-8-2 network."""
    return Operations(16 * samples + 158, 8 * samples + 128)


def plain_svm(model: PcaSvm) -> Operations:
    """The pipeline step by step, as scikit-learn runs it."""
    p, k, svm = model.n_features_in_, model.components_, model.pipeline_[-1]
    classes = len(model.classes_)
    baseline = int(model.pipeline_[0].baseline_samples_)
    # Baseline; projection and its centring; scaling.
    adds = (baseline - 1 + p if baseline else 0) + k * p + k
    multiplies = bool(baseline) + k * p + k
    if type(svm) is not SVC:
        terms = len(svm.monomials_) - 1
        return Operations(adds + terms * comb(classes, 2), multiplies + terms - k + terms * comb(classes, 2))
    # For each support vector a dot product, the kernel, and its share in the score of each pair.
    vectors, cubic = len(svm.support_), model.kernel == "cubic"
    adds += vectors * (k - 1 + cubic + classes - 1)
    return Operations(adds, multiplies + vectors * (k + 3 * cubic + classes - 1))
