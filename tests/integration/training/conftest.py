import numpy as np
import pytest


@pytest.fixture(scope="session")
def vgg_classifier():
    """VGG-16's layers under Keras's names, a few channels wide, with random weights."""
    from capvet.models.framework import keras

    layers = [keras.Input((224, 224, 3))]
    for block, count in enumerate((2, 2, 3, 3, 3), 1):
        for place in range(1, count + 1):
            name = f"block{block}_conv{place}"
            layers.append(
                keras.layers.Conv2D(2 + block, 3, padding="same", activation="relu", name=name)
            )
        layers.append(keras.layers.MaxPool2D())
    layers += [
        keras.layers.Flatten(),
        keras.layers.Dense(12, "relu", name="fc1"),
        keras.layers.Dense(11, "relu", name="fc2"),
        keras.layers.Dense(10, name="predictions"),
    ]
    model, random = keras.Sequential(layers), np.random.default_rng(1)
    model.set_weights(
        [
            random.normal(0.01, (2 / np.prod(w.shape[:-1] or 200)) ** 0.5, w.shape)
            for w in model.weights
        ]
    )
    return model


@pytest.fixture(scope="session")
def vgg_file(vgg_classifier, tmp_path_factory):
    """The classifier's weights, laid out like vgg16_weights_tf_dim_ordering_tf_kernels.h5."""
    import h5py

    path = tmp_path_factory.mktemp("vgg") / "vgg16.h5"
    with h5py.File(path, "w") as file:
        for layer in vgg_classifier.layers:
            group = file.create_group(layer.name)
            names = [f"{layer.name}_{part}_1:0".encode() for part in "Wb"[: len(layer.weights)]]
            group.attrs["weight_names"] = np.array(names, "S")
            for name, weights in zip(names, layer.get_weights(), strict=True):
                group[name] = weights
    return path
