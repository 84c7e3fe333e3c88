"""Trains a torchvision model with accelerate on DATA/train, and validates it on DATA/val.

accelerate launch examples/train_accelerate.py DATA --checkpoint run

With --checkpoint, the same command goes on after the last finished epoch.
"""

import argparse
from pathlib import Path

import torch
import torchvision
from accelerate import Accelerator

import pinfeed as pf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train/ and val/, with a folder per class")
    parser.add_argument("--model", default="resnet50", help="a torchvision classifier")
    parser.add_argument("--epochs", type=int, default=90)
    parser.add_argument("--batch-size", type=int, default=256, help="for each rank")
    parser.add_argument("--rate", type=float, default=0.1, help="for 256 samples a step")
    parser.add_argument("--size", type=int, default=224, help="the side of a crop")
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--checkpoint", type=Path, help="a folder to resume from, and to save to")
    args = parser.parse_args()
    accelerator = Accelerator(cpu=args.device == "cpu")

    train_set = pf.ImageFolder(args.data / "train")
    if not train_set.classes:
        raise SystemExit("train/ must hold a folder for each class")
    val_set = pf.ImageFolder(args.data / "val", classes=train_set.classes)
    output = {"batch_size": args.batch_size, "device": accelerator.device, "framework": "torch"}
    normalize = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
    augment = [pf.RandomResizedCrop(args.size), pf.RandomHorizontalFlip(), normalize]
    center = [pf.Resize(args.size * 8 // 7), pf.CenterCrop(args.size), normalize]
    train = pf.Loader(train_set, augment, shuffle=True, last_batch="drop", **output)
    val = pf.Loader(val_set, center, fields=["image", "label", "valid"], **output)
    if len(train) == 0:
        raise SystemExit(f"train/ has only {len(train_set)} images: lower --batch-size")

    torch.manual_seed(0)
    model = torchvision.models.get_model(args.model, num_classes=len(train_set.classes))
    rate = args.rate * args.batch_size * train.world_size / 256
    optimizer = torch.optim.SGD(model.parameters(), rate, momentum=0.9, weight_decay=1e-4)
    # The loaders shard themselves, so they need no prepare(); nor would it register their state.
    model, optimizer = accelerator.prepare(model, optimizer)
    accelerator.register_for_checkpointing(train)
    if args.checkpoint and any(args.checkpoint.glob("*")):  # a job script may have made it, empty
        accelerator.load_state(args.checkpoint)

    for epoch in range(train.epoch + 1, args.epochs + 1):
        loss_sum, correct = torch.zeros(2, device=accelerator.device)
        model.train()
        for images, labels in train:
            loss = torch.nn.functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            accelerator.backward(loss)
            optimizer.step()
            loss_sum += loss.detach()

        # gather_for_metrics cannot tell this loader's padding. "valid" can.
        model.eval()
        with torch.no_grad():
            for images, labels, valid in val:
                correct += ((model(images).argmax(1) == labels) & valid).sum()
        top1 = accelerator.reduce(correct, "sum") / len(val_set)
        accelerator.print(f"epoch {epoch}: loss {loss_sum / len(train):.3f}, top-1 {top1:.1%}")
        if args.checkpoint:
            accelerator.save_state(args.checkpoint)
    accelerator.end_training()


if __name__ == "__main__":
    main()
