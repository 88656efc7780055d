"""From a job's events to a design, one recipe for each kind of model."""

from pulse2rtl.recipes.dataset import Dataset, load_dataset
from pulse2rtl.recipes.neutron_gamma import charge_comparison, gmm_knn
from pulse2rtl.recipes.outcome import Context, Outcome
from pulse2rtl.recipes.svm import pca_svm

RECIPES = {"pca-svm": pca_svm, "gmm-knn": gmm_knn, "ccm": charge_comparison}

__all__ = ["RECIPES", "Context", "Dataset", "Outcome", "load_dataset"]
