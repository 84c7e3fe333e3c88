"""Fits under many of Lightning's settings, and writes what each fit saw to FOLDER/RANK.json.

Every fit saves checkpoints after batches, validations and epochs, and is run again from them.
"""

import gc
import json
import logging
import sys
import warnings
import zlib
from pathlib import Path

import lightning
import numpy as np
import torch
import torchvision
from lightning.pytorch.callbacks import ModelCheckpoint
from PIL import Image

import pinfeed as pf

EPOCHS, BATCH = 3, 2
folder, ranks = Path(sys.argv[1]), int(sys.argv[2])
# Four steps an epoch, of which the last is short.
images = np.random.default_rng(0).integers(0, 256, (6 * ranks + 1, 8, 8, 3), np.uint8)


def loader(**options):
    return pf.Loader(
        pf.Arrays(images),
        [pf.RandomCrop(4)],
        batch_size=BATCH,
        fields=["image", "index", "valid"],
        framework="torch",
        **options,
    )


def shuffled():
    return loader(shuffle=True)


def sampled():
    return loader(sampler=torch.utils.data.DistributedSampler(images, ranks, rank))


def drop_in():
    for index, image in enumerate(images):  # each in a class of its own
        (place := folder / "images" / str(index)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(place / "image.png")
    v1 = torchvision.transforms
    transform = v1.Compose([v1.RandomCrop(4), v1.ToTensor()])
    dataset = torchvision.datasets.ImageFolder(folder / "images", transform)
    generator = torch.Generator().manual_seed(0)
    return pf.torch.DataLoader(dataset, BATCH, shuffle=True, generator=generator)


def summary(epoch, batch):
    pixels, indices, *valid = batch
    return [epoch, indices[tuple(valid)].tolist(), zlib.crc32(pixels.numpy().tobytes())]


class Recorder(lightning.LightningModule):
    def __init__(self, make_loader):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(()))
        self.make_loader = make_loader
        self.trained, self.validated = [], []

    def train_dataloader(self):
        return self.make_loader()

    def training_step(self, batch):
        self.trained.append(summary(self.current_epoch, batch))
        return (self.weight - batch[0].float().mean()) ** 2

    def validation_step(self, batch):
        if not self.trainer.sanity_checking:
            self.validated.append(summary(self.current_epoch, batch))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


class AfterValidation(ModelCheckpoint):
    """Lightning refuses two savers of one class that save equally often."""


def fit(make_loader, validate, settings, callbacks=(), resume=None):
    global rank
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=ranks,
        max_epochs=EPOCHS,
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        enable_checkpointing=bool(callbacks),
        callbacks=list(callbacks),
        **settings,
    )
    rank = trainer.global_rank
    # In the first fit, these loaders are older than the processes and their group.
    given = None if "reload_dataloaders_every_n_epochs" in settings else make_loader()
    model = Recorder(make_loader)
    if given:
        model.train_dataloader = lambda: given
    trainer.fit(model, val_dataloaders=loader() if validate else None, ckpt_path=resume)
    return {"trained": model.trained, "validated": model.validated, "weight": model.weight.item()}


def unbroken_and_resumed(name, make_loader=shuffled, validate=True, **settings):
    every = {"dirpath": folder / name, "save_top_k": -1, "auto_insert_metric_name": False}
    savers = [
        ModelCheckpoint(filename="batch-{step}", every_n_train_steps=1, **every),
        AfterValidation(filename="validation-{step}", save_on_train_epoch_end=False, **every),
        ModelCheckpoint(filename="epoch-{step}", save_on_train_epoch_end=True, **every),
    ]
    report = fit(make_loader, validate, settings, savers)
    steps = len(report["trained"]) // EPOCHS
    report["resumed"] = {
        path.stem: fit(make_loader, validate, settings, resume=path)
        for path in sorted((folder / name).iterdir())
        if int(path.stem.split("-")[1]) in (steps, steps + 1, steps + 2)
    }
    plain = make_loader()
    report["plain"] = []
    for epoch in range(EPOCHS):
        plain.set_epoch(epoch)
        report["plain"].append([summary(epoch, batch) for batch in plain])
    return report


gc.freeze()  # Lightning collects garbage in each fit
warnings.simplefilter("ignore")
logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
settings = {
    "fresh": {},
    "no_validation": {"validate": False},
    "reloaded": {"reload_dataloaders_every_n_epochs": 1},
    "limited": {"limit_train_batches": 2},
    "validated_often": {"val_check_interval": 2},
    "drop_in": {"make_loader": drop_in},
    "limited_drop_in": {"make_loader": drop_in, "limit_train_batches": 2},
    "sampler": {"make_loader": sampled},
    "limited_sampler": {"make_loader": sampled, "limit_train_batches": 2},
    "reloaded_sampler": {"make_loader": sampled, "reload_dataloaders_every_n_epochs": 2},
}
reports = {name: unbroken_and_resumed(name, **settings[name]) for name in sys.argv[3:]}
(folder / f"{rank}.json").write_text(json.dumps(reports))
if ranks > 1:
    torch.distributed.barrier()  # so that every report is there when rank 0 ends
