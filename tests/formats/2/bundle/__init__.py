from .model import Model
from .predict import Predictor

__all__ = ["Model", "Predictor"]
