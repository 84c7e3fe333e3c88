"""Trains a torchvision model on DATA/train and validates it on DATA/val, as for ImageNet.

python examples/train_pytorch.py DATA --model resnet50 --epochs 90
"""

import argparse
from pathlib import Path

import torch
import torchvision

import pinfeed as pf


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train/ and val/, with a folder per class")
    parser.add_argument("--model", default="resnet50", help="a torchvision classifier")
    parser.add_argument("--epochs", type=int, default=90)
    parser.add_argument("--batch-size", type=int, default=256)
    parser.add_argument("--size", type=int, default=224, help="the side of a crop")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    device = torch.device(args.device)
    train_set, val_set = pf.ImageFolder(args.data / "train"), pf.ImageFolder(args.data / "val")
    if not train_set.classes or train_set.classes != val_set.classes:
        raise SystemExit("train/ and val/ must hold the same class folders")
    if len(train_set) < args.batch_size:
        raise SystemExit(f"train/ has only {len(train_set)} images: lower --batch-size")

    # Batches arrive on the device, in the dtype and layout that the model wants.
    output = {
        "batch_size": args.batch_size,
        "device": device,
        "framework": "torch",
        "dtype": torch.bfloat16,
        "layout": "channels_last",
    }
    normalize = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
    augment = [pf.RandomResizedCrop(args.size), pf.RandomHorizontalFlip(), normalize]
    center = [pf.Resize(args.size * 8 // 7), pf.CenterCrop(args.size), normalize]
    train = pf.Loader(train_set, augment, shuffle=True, last_batch="drop", **output)
    val = pf.Loader(val_set, center, **output)

    torch.manual_seed(0)
    model = torchvision.models.get_model(args.model, num_classes=len(train_set.classes))
    model.to(device, memory_format=torch.channels_last)
    rate = 0.1 * args.batch_size / 256
    optimizer = torch.optim.SGD(model.parameters(), rate, momentum=0.9, weight_decay=1e-4)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, args.epochs * len(train))

    for epoch in range(1, args.epochs + 1):
        # Sums stay on the device, so that no step waits for it.
        loss_sum, correct = torch.zeros((), device=device), torch.zeros((), device=device)
        model.train()
        for images, labels in train:
            with torch.autocast(device.type, torch.bfloat16):
                loss = torch.nn.functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()
            loss_sum += loss.detach()

        model.eval()
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16):
            for images, labels in val:
                correct += (model(images).argmax(1) == labels).sum()
        print(
            f"epoch {epoch}: loss {loss_sum / len(train):.3f}, top-1 {correct / len(val_set):.1%}"
        )


if __name__ == "__main__":
    main()
