"""VGG-16's loading code, on narrow networks in the published files' formats."""

import numpy as np
import pytest

from capvet.schemas.errors import InputError

pytest.importorskip("capvet.models.framework", reason="needs the models extra")

from safetensors.numpy import save_file

from capvet.models.framework import keras
from capvet.models.training.paper import vgg16
from capvet.models.training.vgg_weights import VggWeights

PIXELS = np.random.default_rng(0).uniform(0, 255, (2, 224, 224, 3)).astype(np.float32)
TORCH_CONVOLUTIONS = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)


def fully_convolutional(file):
    weights, pixels = VggWeights.read(file), keras.Input((224, 224, 3))
    model = keras.Model(pixels, vgg16(pixels, weights.layout))
    for name, arrays in weights.layers.items():
        model.get_layer(name).set_weights(arrays)
    return model


def assert_centre_is_the_classifier(file, classifier, mode):
    """At the grid's centre, fc6's window is the whole picture, as in the classifier."""
    prepared = keras.applications.imagenet_utils.preprocess_input(PIXELS.copy(), mode=mode)
    expected, grid = classifier(prepared).numpy(), fully_convolutional(file)(PIXELS).numpy()
    assert grid.shape == (2, 7, 7, expected.shape[1])
    np.testing.assert_allclose(grid[:, 3, 3], expected, atol=1e-4 * np.abs(expected).max())


def torch_tensors(classifier, top):
    """Kernels by output and input, with the first dense layer's inputs flattened by channel."""
    layers = [layer for layer in classifier.layers if layer.weights]
    names = [*(f"features.{place}" for place in TORCH_CONVOLUTIONS), *top]
    tensors = {}
    for name, layer in zip(names, layers, strict=True):
        kernel, bias = layer.get_weights()
        if name == top[0]:
            kernel = kernel.reshape(7, 7, -1, len(bias))
        elif name == "pre_logits.fc2":
            kernel = kernel[None, None]
        kernel = kernel.transpose(3, 2, 0, 1) if kernel.ndim == 4 else kernel.T
        if name.startswith("classifier"):
            kernel = kernel.reshape(len(bias), -1)
        tensors |= {f"{name}.weight": np.ascontiguousarray(kernel), f"{name}.bias": bias}
    return tensors


def test_kerass_published_file(vgg_classifier, vgg_file):
    assert_centre_is_the_classifier(vgg_file, vgg_classifier, "caffe")


def test_a_model_that_keras_saved(vgg_classifier, tmp_path):
    vgg_classifier.save(tmp_path / "vgg.h5")
    assert_centre_is_the_classifier(tmp_path / "vgg.h5", vgg_classifier, "caffe")


@pytest.mark.parametrize(
    "top",
    [
        ("classifier.0", "classifier.3", "classifier.6"),
        ("pre_logits.fc1", "pre_logits.fc2", "head.fc"),
    ],
    ids=["torchvision", "timm"],
)
def test_safetensors(vgg_classifier, tmp_path, top):
    save_file(torch_tensors(vgg_classifier, top), tmp_path / "model.safetensors")
    assert_centre_is_the_classifier(tmp_path / "model.safetensors", vgg_classifier, "torch")


def test_files_that_are_not_the_whole_of_vgg16(vgg_classifier, tmp_path):
    tensors = torch_tensors(vgg_classifier, ("classifier.0", "classifier.3", "classifier.6"))
    save_file({k: v for k, v in tensors.items() if "features" in k}, tmp_path / "no-top")
    save_file(tensors | {"features.2.bias": np.zeros(99, np.float32)}, tmp_path / "misshapen")
    (tmp_path / "text").write_text("weights")
    for name in ("no-top", "misshapen", "text"):
        with pytest.raises(InputError, match=f"{name} does not hold all of VGG-16"):
            VggWeights.read(tmp_path / name)
