"""Trains a small segmenter on DATA/images and DATA/masks, whose gray levels are class numbers.

python examples/train_segmentation.py DATA --classes 21
"""

import argparse
from pathlib import Path

import torch
from torch import nn

import pinfeed as pf

IGNORED = 255


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds images/ and masks/")
    parser.add_argument("--classes", type=int, required=True, help="with the background")
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--size", type=int, default=512, help="the side of a crop")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    return parser.parse_args(argv)


def make_model(classes: int) -> nn.Module:
    """Any model that scores each pixel will do in its place."""
    layers: list[nn.Module] = []
    for channels, dilation in (3, 1), (16, 2), (16, 4):
        layers += [nn.Conv2d(channels, 16, 3, padding=dilation, dilation=dilation), nn.ReLU()]
    return nn.Sequential(*layers, nn.Conv2d(16, classes, 1))


def main(argv: list[str] | None = None) -> nn.Module:
    args = parse_arguments(argv)
    pairs = pf.Paired(args.data / "images", {"mask": pf.Masks(args.data / "masks")})
    train_set = pf.Subset(pairs, [i for i in range(len(pairs)) if i % 10 != 0])
    val_set = pf.Subset(pairs, range(0, len(pairs), 10))

    normalize = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
    # Masks get each resize, crop and flip, and none of the colour. Their padding is `mask_fill`.
    augment = [
        pf.RandomResize(args.size // 2, args.size * 2),
        pf.RandomCrop(args.size, pad_if_needed=True),
        pf.RandomHorizontalFlip(),
        pf.ColorJitter(0.2, 0.2, 0.2),
        normalize,
    ]
    output = {"batch_size": args.batch_size, "device": args.device, "framework": "torch"}
    train = pf.Loader(train_set, augment, shuffle=True, mask_fill=IGNORED, **output)
    val = pf.Loader(val_set, [normalize], unequal="pad", mask_fill=IGNORED, **output)

    torch.manual_seed(0)
    model = make_model(args.classes).to(args.device)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for epoch in range(1, args.epochs + 1):
        for images, masks in train:
            loss = nn.functional.cross_entropy(model(images), masks, ignore_index=IGNORED)
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()

        # Pixels by true class, and then by predicted class.
        counts = torch.zeros(args.classes**2, device=args.device)
        with torch.no_grad():
            for images, masks in val:
                cells = (masks * args.classes + model(images).argmax(1))[masks != IGNORED]
                counts += cells.bincount(minlength=len(counts))
        table = counts.view(args.classes, -1)
        overlaps = table.diag() / (table.sum(0) + table.sum(1) - table.diag())
        print(f"epoch {epoch}: mean IoU {overlaps.nanmean():.1%}")
    return model


if __name__ == "__main__":
    main()
