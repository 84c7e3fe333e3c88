"""Trains a torchvision model with Lightning on DATA/train, and validates it on DATA/val.

python examples/train_lightning.py DATA --devices 8 --checkpoints run

With --checkpoints, the same command goes on from the batch after the last save.
"""

import argparse
from pathlib import Path
from typing import Any

import lightning
import torch
import torchvision
from lightning.pytorch.callbacks import ModelCheckpoint

import pinfeed as pf


class Classifier(lightning.LightningModule):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        self.args = args
        self.train_set = pf.ImageFolder(args.data / "train")
        if not self.train_set.classes:
            raise SystemExit("train/ must hold a folder for each class")
        self.val_set = pf.ImageFolder(args.data / "val", classes=self.train_set.classes)
        self.net = torchvision.models.get_model(args.model, num_classes=len(self.train_set.classes))

    def loader(self, source: pf.ImageFolder, crop: list[Any], **options: Any) -> pf.Loader:
        return pf.Loader(
            source,
            [*crop, pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)],
            batch_size=self.args.batch_size,
            device=self.device,
            framework="torch",
            **options,
        )

    def train_dataloader(self) -> pf.Loader:
        crop = [pf.RandomResizedCrop(self.args.size), pf.RandomHorizontalFlip()]
        return self.loader(self.train_set, crop, shuffle=True, last_batch="drop")

    def val_dataloader(self) -> pf.Loader:
        crop = [pf.Resize(self.args.size * 8 // 7), pf.CenterCrop(self.args.size)]
        return self.loader(self.val_set, crop, fields=["image", "label", "valid"])

    def training_step(self, batch: tuple[torch.Tensor, ...]) -> torch.Tensor:
        images, labels = batch
        loss = torch.nn.functional.cross_entropy(self.net(images), labels)
        self.log("loss", loss, on_step=False, on_epoch=True, sync_dist=True)
        return loss

    def validation_step(self, batch: tuple[torch.Tensor, ...]) -> None:
        # "valid" is false for the padding that makes the ranks' shares equal.
        images, labels, valid = batch
        correct = ((self.net(images).argmax(1) == labels) & valid).sum()
        self.log("top1", correct / len(self.val_set), reduce_fx="sum", sync_dist=True)

    def on_train_epoch_end(self) -> None:
        loss, top1 = (self.trainer.callback_metrics.get(key, torch.nan) for key in ("loss", "top1"))
        self.print(f"epoch {self.current_epoch + 1}: loss {loss:.3f}, top-1 {top1:.1%}")

    def configure_optimizers(self) -> torch.optim.Optimizer:
        rate = self.args.rate * self.args.batch_size * self.trainer.world_size / 256
        return torch.optim.SGD(self.parameters(), rate, momentum=0.9, weight_decay=1e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train/ and val/, with a folder per class")
    parser.add_argument("--model", default="resnet50", help="a torchvision classifier")
    parser.add_argument("--epochs", type=int, default=90)
    parser.add_argument("--batch-size", type=int, default=256, help="for each rank")
    parser.add_argument("--rate", type=float, default=0.1, help="for 256 samples a step")
    parser.add_argument("--size", type=int, default=224, help="the side of a crop")
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--devices", type=int, default=1, help="how many ranks")
    parser.add_argument("--checkpoints", type=Path, help="a folder to resume from, and to save to")
    parser.add_argument("--save-every", type=int, default=1000, help="steps between checkpoints")
    args = parser.parse_args()

    torch.manual_seed(0)
    saver = ModelCheckpoint(args.checkpoints, every_n_train_steps=args.save_every, save_last=True)
    trainer = lightning.Trainer(
        accelerator=args.device,
        devices=args.devices,
        max_epochs=args.epochs,
        logger=False,
        enable_progress_bar=False,
        enable_checkpointing=bool(args.checkpoints),
        callbacks=[saver] if args.checkpoints else [],
    )
    # Lightning saves and loads the loader's state with the rest.
    trainer.fit(Classifier(args), ckpt_path="last" if args.checkpoints else None)


if __name__ == "__main__":
    main()
