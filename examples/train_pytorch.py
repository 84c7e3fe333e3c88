"""Trains a torchvision model on DATA/train and validates it on DATA/val, as for ImageNet.

python examples/train_pytorch.py DATA --model resnet50 --epochs 90
torchrun --nproc-per-node 8 examples/train_pytorch.py DATA --checkpoint run.pt

With --checkpoint, the same command goes on from the batch after the last save.
"""

import argparse
import os
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
import torchvision

import pinfeed as pf


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train/ and val/, with a folder per class")
    parser.add_argument("--model", default="resnet50", help="a torchvision classifier")
    parser.add_argument("--epochs", type=int, default=90)
    parser.add_argument("--batch-size", type=int, default=256, help="for each rank")
    parser.add_argument("--size", type=int, default=224, help="the side of a crop")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--checkpoint", type=Path, help="a file to resume from, and to save to")
    parser.add_argument("--save-every", type=int, default=1000, help="steps between checkpoints")
    return parser.parse_args()


def save(parts: dict[str, Any], path: Path) -> None:
    """A kill in the middle of this leaves the last checkpoint whole."""
    draft = path.with_name(path.name + ".draft")
    torch.save({name: part.state_dict() for name, part in parts.items()}, draft)
    draft.replace(path)


def main() -> None:
    args = parse_arguments()
    device = torch.device(args.device)
    if dist.is_torchelastic_launched():
        if device.type == "cuda":
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        dist.init_process_group("nccl" if device.type == "cuda" else "gloo")

    train_set, val_set = pf.ImageFolder(args.data / "train"), pf.ImageFolder(args.data / "val")
    if not train_set.classes or train_set.classes != val_set.classes:
        raise SystemExit("train/ and val/ must hold the same class folders")

    on_gpu = device.type == "cuda"  # most CPUs are far slower in bfloat16
    # Batches arrive on the device, in the dtype and layout that the model wants.
    output = {
        "batch_size": args.batch_size,
        "device": device,
        "framework": "torch",
        "dtype": torch.bfloat16 if on_gpu else torch.float32,
        "layout": "channels_last",
    }
    normalize = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
    augment = [pf.RandomResizedCrop(args.size), pf.RandomHorizontalFlip(), normalize]
    center = [pf.Resize(args.size * 8 // 7), pf.CenterCrop(args.size), normalize]
    # Each rank gets its share. "valid" is false for the padding that makes the shares equal.
    train = pf.Loader(train_set, augment, shuffle=True, last_batch="drop", **output)
    val = pf.Loader(val_set, center, fields=["image", "label", "valid"], **output)
    if len(train) == 0:
        raise SystemExit(f"train/ has only {len(train_set)} images: lower --batch-size")

    torch.manual_seed(0)
    model = torchvision.models.get_model(args.model, num_classes=len(train_set.classes))
    model.to(device, memory_format=torch.channels_last)
    rate = 0.1 * args.batch_size * train.world_size / 256
    optimizer = torch.optim.SGD(model.parameters(), rate, momentum=0.9, weight_decay=1e-4)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, args.epochs * len(train))

    parts = {"model": model, "optimizer": optimizer, "schedule": schedule, "loader": train}
    if args.checkpoint and args.checkpoint.exists():
        for name, state in torch.load(args.checkpoint, map_location="cpu").items():
            parts[name].load_state_dict(state)
    saves = args.checkpoint and train.rank == 0  # the loader's state is the same on all ranks
    if dist.is_initialized():
        model = torch.nn.parallel.DistributedDataParallel(model)

    for epoch in range(train.epoch + 1, args.epochs + 1):
        # Sums stay on the device, so that no step waits for it.
        loss_sum, correct = torch.zeros((), device=device), torch.zeros((), device=device)
        first_step = schedule.last_epoch
        model.train()
        for images, labels in train:
            with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu):
                loss = torch.nn.functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()
            loss_sum += loss.detach()
            if saves and schedule.last_epoch % args.save_every == 0:
                save(parts, args.checkpoint)

        model.eval()
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=on_gpu):
            for images, labels, valid in val:
                correct += ((model(images).argmax(1) == labels) & valid).sum()
        if dist.is_initialized():
            dist.all_reduce(correct)
        if train.rank == 0:
            loss = loss_sum / (schedule.last_epoch - first_step)
            print(f"epoch {epoch}: loss {loss:.3f}, top-1 {correct / len(val_set):.1%}")

    if saves:
        save(parts, args.checkpoint)
    if dist.is_initialized():
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
