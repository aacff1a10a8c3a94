import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from eyechart_models.encoders import probe
from eyechart_models.encoders.probe import Regression, fit_probe, place, search, strength_at


def blobs(rows, classes, dimensions=8, distance=0.7):
    """Overlapping classes of unequal sizes, off the origin, with columns of unequal scales."""
    random = np.random.default_rng(0)
    centres = distance * random.normal(size=(classes, dimensions))
    shares = np.linspace(1, 2, classes)
    labels = random.choice(classes, size=rows, p=shares / shares.sum())
    points = centres[labels] + random.normal(size=(rows, dimensions))
    return (points * np.geomspace(3, 0.1, dimensions) + 2).astype(np.float32), labels


def fit_at(strength, features, labels):
    regression = Regression(place(features, "cpu"), labels, "cpu")
    return regression.unpack(regression.fit(strength), labels.max() + 1)


def reference(strength, features, labels):
    """Newton's method in float64 gives the minimum itself."""
    model = LogisticRegression(C=1 / strength, solver="newton-cg", tol=1e-10, max_iter=1000)
    return model.fit(features.astype(np.float64), labels)


def probabilities(features, weights, bias):
    return torch.from_numpy(features @ weights + bias).softmax(1).numpy()


def predict(fitted, features):
    return (features @ fitted.weights + fitted.bias).argmax(1)


@pytest.mark.parametrize("strength", [1e-3, 1, 100, 1e5])
@pytest.mark.parametrize("classes", [2, 5])
def test_a_fit_has_scikit_learns_weights_and_probabilities(classes, strength):
    features, labels = blobs(400, classes)
    expected = reference(strength, features, labels)
    weights, bias = fit_at(strength, features, labels)
    coefficients = np.diff(weights).T if classes == 2 else weights.T
    assert coefficients == pytest.approx(expected.coef_, abs=0.01 * abs(expected.coef_).max())
    assert probabilities(features, weights, bias) == pytest.approx(
        expected.predict_proba(features), abs=3e-3
    )


@pytest.mark.parametrize("classes", [2, 4])
def test_the_strength_is_scored_on_the_last_rows_and_refitted_on_all(classes):
    features, labels = blobs(400, classes)
    fitted = fit_probe(features, labels, 100, classes, "cpu")
    searched = reference(fitted.strength, features[:300], labels[:300])
    assert fitted.validation_accuracy == pytest.approx(
        100 * searched.score(features[300:], labels[300:])
    )
    assert probabilities(features, fitted.weights, fitted.bias) == pytest.approx(
        reference(fitted.strength, features, labels).predict_proba(features), abs=3e-3
    )


def visit(score):
    """The exponents of the strengths that were tried, and of the chosen one."""
    exponents = []

    def validate(step):
        exponents.append(np.log10(strength_at(step)))
        return score(exponents[-1])

    return exponents, np.log10(strength_at(search(validate)))


def test_the_search_halves_the_interval_down_to_an_eighth_of_a_decade():
    tried, chosen = visit(lambda exponent: -abs(exponent - 0.65))
    assert tried[:7] == pytest.approx([6, 4, 2, 0, -2, -4, -6])
    assert tried[7:] == pytest.approx([1, -1, 1.5, 0.5, 0.75, 0.25, 0.875, 0.625])
    assert chosen == pytest.approx(0.625)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_search_stays_within_its_range(sign):
    tried, chosen = visit(lambda exponent: sign * exponent)
    assert tried[7:] == pytest.approx([sign * exponent for exponent in (5, 5.5, 5.75, 5.875)])
    assert chosen == pytest.approx(sign * 6)


def test_a_tie_goes_to_the_stronger_regularisation():
    assert visit(lambda exponent: exponent < 1.3)[1] == pytest.approx(1.25)


def test_chunks_change_nothing(monkeypatch):
    features, labels = blobs(100, 4)
    model = torch.randn(4, 9, generator=torch.Generator().manual_seed(0), requires_grad=True)
    logits = torch.from_numpy(features - features.mean(0)) @ model[:, :-1].T + model[:, -1]
    expected = torch.nn.functional.cross_entropy(logits, torch.from_numpy(labels))
    expected.backward()
    whole = fit_at(1, features, labels)

    monkeypatch.setattr(probe, "CPU_CHUNK", 8 * 13)
    regression = Regression(place(features, "cpu"), labels, "cpu")
    assert [len(chunk) for _, chunk in regression.chunks(regression.rows)] == [13] * 7 + [9]
    loss, gradient = regression.loss_and_gradient(model.detach())
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    assert gradient.numpy() == pytest.approx(model.grad.numpy(), abs=1e-5)
    assert regression.accuracy(model.detach(), regression.rows, labels) == sum(
        logits.argmax(1).numpy() == labels
    )
    assert fit_at(1, features, labels)[0] == pytest.approx(whole[0], abs=3e-3)


def test_it_learns_and_repeats_itself_exactly():
    features, labels = blobs(500, 5, distance=3)
    first, second = (fit_probe(features[:300], labels[:300], 60, 5, "cpu") for _ in range(2))
    assert (predict(first, features[300:]) == labels[300:]).mean() > 0.9
    assert (first.weights.dtype, first.bias.dtype, first.tried) == (np.float32, np.float32, 15)
    assert np.array_equal(first.weights, second.weights)
    assert np.array_equal(first.bias, second.bias)


def test_a_class_with_no_row_is_never_predicted_and_changes_nothing():
    features, labels = blobs(200, 2)
    fitted = fit_probe(features, 2 * labels + 1, 50, 5, "cpu")
    assert list(fitted.bias[::2]) == [-np.inf] * 3
    assert set(predict(fitted, np.vstack([features, -1000 * features]))) == {1, 3}
    assert np.array_equal(
        fitted.weights[:, 1::2], fit_probe(features, labels, 50, 2, "cpu").weights
    )


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_a_class_only_in_the_validation_rows_is_missed_there_and_then_learned(classes):
    labels = np.array([*range(1, classes)] * 20 + [0] * 20 + [1] * 20)
    features = 10 * np.eye(classes, dtype=np.float32)[labels]
    fitted = fit_probe(features, labels, 40, classes, "cpu")
    assert fitted.validation_accuracy == 50
    assert probabilities(features, fitted.weights, fitted.bias) == pytest.approx(
        reference(fitted.strength, features, labels).predict_proba(features), abs=3e-3
    )


def test_constant_and_repeated_columns_and_fewer_rows_than_columns_do_no_harm():
    features, labels = blobs(30, 3, dimensions=20)
    features = np.hstack([features, features, np.tile(np.float32([0, 50]), (30, 1))])
    assert probabilities(features, *fit_at(0.01, features, labels)) == pytest.approx(
        reference(0.01, features, labels).predict_proba(features), abs=3e-3
    )


@pytest.mark.filterwarnings("error")
def test_a_read_only_file_of_features_is_not_copied(tmp_path):
    np.save(tmp_path / "features.npy", blobs(10, 2)[0])
    features = np.load(tmp_path / "features.npy", mmap_mode="r")
    assert place(features, "cpu").data_ptr() == features.ctypes.data


def test_features_that_do_not_fit_on_the_device_stay_where_they_are(monkeypatch):
    features, _ = blobs(10, 2)
    assert place(features, "meta").is_meta

    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(torch.Tensor, "to", full)
    assert place(features, "meta").data_ptr() == features.ctypes.data


@pytest.mark.parametrize("validation_rows", [0, 10])
def test_both_parts_need_rows(validation_rows):
    with pytest.raises(ValueError, match=f"validation takes {validation_rows} of 10"):
        fit_probe(*blobs(10, 2), validation_rows, 2, "cpu")
