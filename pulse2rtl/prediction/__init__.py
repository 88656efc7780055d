"""`pulse2rtl predict`: the core's exact answers for files of any size."""

from pulse2rtl.prediction.runs import Prediction, predict

__all__ = ["Prediction", "predict"]
