"""How each score is headed and written."""

from trialcast_training.metrics import Estimate

COLUMNS = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro-F1",
    "macro_f1_two_way": "Two-way F1",
    "log_loss": "Log loss",
    "brier": "Brier",
    "calibration_error": "Calibration error",
}
PERCENTAGES = ("accuracy", "macro_f1", "macro_f1_two_way")


def with_interval(scores: dict[str, Estimate], name: str) -> str:
    if not (score := scores.get(name)):
        return "–"
    values = (score.value, score.low, score.high)
    value, low, high = (f"{100 * v:.1f}" if name in PERCENTAGES else f"{v:.3f}" for v in values)
    return f"{value} ({low}–{high})"
