"""Trains a small convolutional network in plain JAX on DATA/train, and validates it on DATA/val.

python examples/train_jax.py DATA --epochs 10

For several GPUs, start a process for each that sees that GPU alone, and add
--coordinator HOST:PORT --processes N --process-id I.
"""

import argparse
import itertools
from pathlib import Path

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding, PartitionSpec

import pinfeed as pf

WIDTHS = (3, 32, 64, 128)
RATE, MOMENTUM = 0.01, 0.9

Weights = list[jax.Array]


def initial_weights(classes: int) -> Weights:
    shapes = [*((3, 3, *pair) for pair in itertools.pairwise(WIDTHS)), (WIDTHS[-1], classes)]
    draw = jax.nn.initializers.he_normal()
    return [draw(jax.random.key(layer), shape) for layer, shape in enumerate(shapes)]


@jax.jit
def predict(weights: Weights, images: jax.Array) -> jax.Array:
    *kernels, head = weights
    for kernel in kernels:
        images = jax.lax.conv_general_dilated(
            images, kernel, (2, 2), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        images = jax.nn.relu(images)
    return images.mean(axis=(1, 2)) @ head


def cross_entropy(weights: Weights, images: jax.Array, labels: jax.Array) -> jax.Array:
    scores = jax.nn.log_softmax(predict(weights, images))
    return -jnp.take_along_axis(scores, labels[:, None], axis=1).mean()


@jax.jit
def step(
    weights: Weights, velocity: Weights, images: jax.Array, labels: jax.Array
) -> tuple[Weights, Weights, jax.Array]:
    loss, gradient = jax.value_and_grad(cross_entropy)(weights, images, labels)
    velocity = [MOMENTUM * v + g for v, g in zip(velocity, gradient, strict=True)]
    return [w - RATE * v for w, v in zip(weights, velocity, strict=True)], velocity, loss


@jax.jit
def hits(weights: Weights, images: jax.Array, labels: jax.Array, valid: jax.Array) -> jax.Array:
    return jnp.sum((predict(weights, images).argmax(1) == labels) & valid)


def over_all_processes(part: jax.Array) -> jax.Array:
    """The whole batch, of which each process holds its own part."""
    if jax.process_count() == 1:
        return part
    by_sample = PartitionSpec("batch")  # type: ignore[no-untyped-call]
    sharding = NamedSharding(Mesh(jax.devices(), ("batch",)), by_sample)
    shape = (len(part) * jax.process_count(), *part.shape[1:])
    return jax.make_array_from_single_device_arrays(shape, sharding, [part])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train/ and val/, with a folder per class")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--batch-size", type=int, default=256, help="for each process")
    parser.add_argument("--size", type=int, default=224, help="the side of a crop")
    parser.add_argument("--device", help="by default, a GPU if JAX has one")
    parser.add_argument("--coordinator", help="the address of process 0")
    parser.add_argument("--processes", type=int)
    parser.add_argument("--process-id", type=int)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    if args.coordinator:
        jax.distributed.initialize(
            args.coordinator, args.processes, args.process_id, cluster_detection_method="deactivate"
        )
    train_set, val_set = pf.ImageFolder(args.data / "train"), pf.ImageFolder(args.data / "val")
    if not train_set.classes or train_set.classes != val_set.classes:
        raise SystemExit("train/ and val/ must hold the same class folders")

    output = {
        "batch_size": args.batch_size,
        "device": args.device or ("cuda" if jax.default_backend() == "gpu" else "cpu"),
        "framework": "jax",
        "layout": "nhwc",
    }
    normalize = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
    augment = [pf.RandomResizedCrop(args.size), pf.RandomHorizontalFlip(), normalize]
    center = [pf.Resize(args.size * 8 // 7), pf.CenterCrop(args.size), normalize]
    # Without a short last batch, each function is compiled once.
    train = pf.Loader(train_set, augment, shuffle=True, last_batch="drop", **output)
    val = pf.Loader(val_set, center, last_batch="pad", fields=["image", "label", "valid"], **output)
    if len(train) == 0:
        raise SystemExit(f"train/ has only {len(train_set)} images: lower --batch-size")

    weights = initial_weights(len(train_set.classes))
    velocity = [jnp.zeros_like(layer) for layer in weights]
    for epoch in range(1, args.epochs + 1):
        loss_sum = jnp.zeros(())
        for batch in train:
            weights, velocity, loss = step(weights, velocity, *map(over_all_processes, batch))
            loss_sum += loss
        correct = sum(hits(weights, *map(over_all_processes, batch)) for batch in val)
        loss, top1 = loss_sum / len(train), correct / len(val_set)
        if train.rank == 0:
            print(f"epoch {epoch}: loss {loss:.3f}, top-1 {top1:.1%}")


if __name__ == "__main__":
    main()
