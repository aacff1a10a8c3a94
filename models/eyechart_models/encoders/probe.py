"""CLIP's linear probe: logistic regression on frozen features, and the search for its strength.

The objective is scikit-learn's: the summed log loss plus lambda / 2 * |W|^2, with a free intercept.
The speed comes from warm starts and from a change of variables that leaves the minimum where it is.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from eyechart.core.backend import Labels, Vectors

STEPS_PER_DECADE = 8
COARSE_STEPS = range(48, -49, -16)  # 1e6, 1e4, ..., 1e-6: the easiest problem comes first
HALVINGS = (8, 4, 2, 1)
MAX_ITERATIONS = 1000
# A fit ends when an iteration lowers the objective by less than this for each row.
SEARCH_TOLERANCE = 1e-5
FINAL_TOLERANCE = 1e-7  # float32 resolves little less
# torch's L-BFGS shortens its first step when the gradient's L1 norm passes 1, and takes a short
# step for convergence. Smaller units keep both from happening when there are a million weights.
UNIT = 0.1
CPU_CHUNK = 2**20  # numbers in a chunk of features or of logits: these stay in the cache
GPU_CHUNK = 2**25
GPU_WORKSPACE = 2**31  # bytes that must stay free beside the features


@dataclass(frozen=True)
class Probe:
    weights: Vectors  # (dimensions, classes)
    bias: Vectors  # (classes,); -inf for a class with no row, so it is never predicted
    strength: float  # the chosen lambda; scikit-learn's C is 1 / lambda
    validation_accuracy: float  # percent, at that strength
    tried: int  # how many strengths were fitted


def fit_probe(
    features: Vectors, labels: Labels, validation_rows: int, classes: int, device: str
) -> Probe:
    """Chooses the strength on the last `validation_rows` rows, then refits on all rows.

    A class found only in the validation rows is always missed in the search, and then learned.
    """
    split = len(labels) - validation_rows
    if not 0 < split < len(labels):
        raise ValueError(
            f"A probe needs rows to train on and rows to validate on, "
            f"but validation takes {validation_rows:,} of {len(labels):,}."
        )
    rows = place(features, device)
    training = Regression(rows[:split], labels[:split], device)
    fitted: dict[int, Tensor] = {}
    accuracy: dict[int, float] = {}

    def validate(step: int) -> float:
        fitted[step] = training.fit(strength_at(step), warm_start(fitted, step), SEARCH_TOLERANCE)
        accuracy[step] = training.accuracy(fitted[step], rows[split:], labels[split:])
        return accuracy[step]

    best = search(validate)
    whole = Regression(rows, labels, device)
    start = fitted[best] if len(whole.present) == len(training.present) else None
    weights, bias = whole.unpack(whole.fit(strength_at(best), start), classes)
    return Probe(weights, bias, strength_at(best), accuracy[best], len(fitted))


def strength_at(step: int) -> float:
    return float(10 ** (step / STEPS_PER_DECADE))


def search(validate: Callable[[int], float]) -> int:
    """CLIP's sweep, in eighths of a decade. A tie goes to the stronger regularisation."""
    scores = {step: validate(step) for step in COARSE_STEPS}

    def best() -> int:
        return max(scores, key=lambda step: (scores[step], step))

    for distance in HALVINGS:
        centre = best()
        for step in (centre + distance, centre - distance):
            if COARSE_STEPS[-1] <= step <= COARSE_STEPS[0]:
                scores[step] = validate(step)
    return best()


def warm_start(fitted: dict[int, Tensor], step: int) -> Tensor | None:
    """The nearest stronger fit or, as the search halves an interval, the mean of its two ends."""
    stronger = min((other for other in fitted if other > step), default=None)
    weaker = max((other for other in fitted if other < step), default=None)
    if stronger is None:
        return None
    return fitted[stronger] if weaker is None else (fitted[stronger] + fitted[weaker]) / 2


def place(features: Vectors, device: str) -> Tensor:
    """The features on the device if they fit there, and otherwise where they are, uncopied."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")  # we only read
        rows = torch.from_numpy(features)
    if device == "cpu":
        return rows
    try:
        _workspace = torch.empty(GPU_WORKSPACE, dtype=torch.uint8, device=device)
        return rows.to(device)
    except RuntimeError:  # MPS has no narrower one; any other fault recurs with the first chunk
        return rows


class Regression:
    """Logistic regression on some rows, over the classes that are present in them.

    A model is one (classes, dimensions + 1) tensor. Its last column is the intercept for centred
    features. Sums over chunks that need float64 are made on the CPU, since MPS has none.
    """

    def __init__(self, rows: Tensor, labels: Labels, device: str) -> None:
        self.rows, self.device = rows, device
        self.present, targets, self.counts = np.unique(
            labels, return_inverse=True, return_counts=True
        )
        self.targets = torch.from_numpy(targets).to(device)
        width = max(rows.shape[1], len(self.present))
        self.chunk_rows = max(1, (CPU_CHUNK if device == "cpu" else GPU_CHUNK) // width)
        total = sum(chunk.sum(0).cpu().double() for _, chunk in self.chunks(rows))
        self.mean = torch.as_tensor(total / len(rows)).float().to(device)

    def chunks(self, rows: Tensor) -> Iterator[tuple[slice, Tensor]]:
        for start in range(0, len(rows), self.chunk_rows):
            span = slice(start, start + self.chunk_rows)
            yield span, rows[span].to(self.device)

    def bias(self, model: Tensor) -> Tensor:
        return model[:, -1] - model[:, :-1] @ self.mean

    def logits(self, model: Tensor, rows: Tensor) -> Iterator[tuple[slice, Tensor, Tensor]]:
        """Classes come first, which keeps the softmax vectorised when there are few."""
        weights, bias = model[:, :-1].contiguous(), self.bias(model)[:, None]
        for span, chunk in self.chunks(rows):
            yield span, chunk, torch.addmm(bias, weights, chunk.T)

    def loss_and_gradient(self, model: Tensor) -> tuple[float, Tensor]:
        """The mean log loss and its gradient, without the penalty."""
        loss = 0.0
        slope = model.new_zeros(len(model), self.rows.shape[1])
        offset = model.new_zeros(len(model))
        for span, chunk, logits in self.logits(model, self.rows):
            targets = self.targets[None, span]
            logits -= logits.amax(0)
            right = logits.gather(0, targets)
            errors = logits.clamp_(min=-50).exp_()  # smaller ones end as denormals, which are slow
            totals = errors.sum(0)
            loss += float((totals.log() - right).cpu().double().sum())
            errors /= totals
            errors.scatter_(0, targets, errors.gather(0, targets) - 1)
            slope.addmm_(errors, chunk)
            offset += errors.sum(1)
        gradient = torch.column_stack([slope - offset.outer(self.mean), offset])
        return loss / len(self.rows), gradient / len(self.rows)

    @cached_property
    def moments(self) -> Tensor:
        """The second moments of the centred features and of the intercept's constant 1."""
        covariance = torch.zeros(len(self.mean), len(self.mean), dtype=torch.float64)
        for _, chunk in self.chunks(self.rows):
            centred = chunk - self.mean
            covariance += (centred.T @ centred).cpu()
        covariance /= len(self.rows)
        # A direction with no variance (LayerNorm leaves one) must not amplify rounding errors.
        covariance += torch.diag(1e-4 * covariance.diag() + 1e-6 * self.mean.cpu() ** 2)
        moments: Tensor = torch.block_diag(covariance, covariance.new_ones(1, 1))
        return moments

    def whitening(self, model: Tensor, decay: Tensor) -> Tensor:
        """A basis in which the Hessian near this model is roughly the identity."""
        impurity = sum(
            float((1 - logits.softmax(0).square().sum(0)).sum())
            for _, _, logits in self.logits(model, self.rows)
        )
        curvature = max(impurity / len(self.rows), 1e-4) / len(model)
        factor = torch.linalg.cholesky(curvature * self.moments + decay.cpu().diag())
        identity = torch.eye(len(factor), dtype=factor.dtype)
        inverse: Tensor = torch.linalg.solve_triangular(factor, identity, upper=False)
        return inverse.float().to(self.device)

    def fit(
        self, strength: float, start: Tensor | None = None, tolerance: float = FINAL_TOLERANCE
    ) -> Tensor:
        origin = self.prior() if start is None else start
        # scikit-learn fits one vector w for two classes. A softmax splits it into -w/2 and w/2,
        # which halves the penalty, so twice the strength gives the same model.
        decay = torch.full_like(origin[0], strength / len(self.rows))
        decay *= 2 if len(origin) == 2 else 1
        decay[-1] = 0
        basis = self.whitening(origin, decay) / UNIT
        move = torch.zeros_like(origin)

        def objective() -> float:
            model = origin + move @ basis
            loss, gradient = self.loss_and_gradient(model)
            move.grad = UNIT**2 * (gradient + decay * model) @ basis.T
            penalty = float((decay * model**2).sum(1).cpu().double().sum()) / 2
            return UNIT**2 * (loss + penalty)

        torch.optim.LBFGS(
            [move],
            max_iter=MAX_ITERATIONS,
            max_eval=15 * MAX_ITERATIONS,
            tolerance_grad=0,
            tolerance_change=UNIT**2 * tolerance,
            history_size=10,
            line_search_fn="strong_wolfe",
        ).step(objective)
        return origin + move @ basis

    def prior(self) -> Tensor:
        """The fit at infinite strength: no weights, and the classes' frequencies."""
        model = torch.zeros(len(self.present), len(self.mean) + 1, dtype=torch.float32)
        logs = np.log(self.counts)
        model[:, -1] = torch.from_numpy(logs - logs.mean())
        return model.to(self.device)

    def accuracy(self, model: Tensor, rows: Tensor, labels: Labels) -> float:
        right = sum(
            int((self.present[logits.argmax(0).cpu().numpy()] == labels[span]).sum())
            for span, _, logits in self.logits(model, rows)
        )
        return 100 * right / len(labels)

    def unpack(self, model: Tensor, classes: int) -> tuple[Vectors, Vectors]:
        """Weights and bias for raw features, with a column for every class."""
        weights = np.zeros((len(self.mean), classes), dtype=np.float32)
        bias = np.full(classes, -np.inf, dtype=np.float32)
        weights[:, self.present] = model[:, :-1].T.cpu().numpy()
        bias[self.present] = self.bias(model).cpu().numpy()
        return weights, bias
