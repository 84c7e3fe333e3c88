"""A training script that knows nothing of pinfeed. `main` gives a digest of its weights.

Arguments: a folder of classes, and "accelerate" or "lightning".
"""

import hashlib
import sys
from pathlib import Path

import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms as T


class Photos(Dataset):
    def __init__(self, root):
        self.paths = sorted(Path(root).rglob("*.jpg"))
        self.change = T.Compose([T.RandomResizedCrop(8), T.ColorJitter(0.3, 0.3), T.ToTensor()])

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.change(Image.open(self.paths[index]).convert("RGB")), index % 3


def loss_of(model, batch):
    return torch.nn.functional.cross_entropy(model(batch[0]), batch[1])


def by_hand(model, loader, optimizer):
    for _ in range(2):
        for batch in loader:
            optimizer.zero_grad()
            loss_of(model, batch).backward()
            optimizer.step()


def with_accelerate(model, loader, optimizer):
    import accelerate

    by_hand(*accelerate.Accelerator(cpu=True).prepare(model, loader, optimizer))


def with_lightning(model, loader, optimizer):
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = model

        def training_step(self, batch):
            return loss_of(self.model, batch)

        def configure_optimizers(self):
            return optimizer

    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar"], False)
    trainer = lightning.Trainer(max_epochs=2, accelerator="cpu", devices=2, strategy="ddp", **quiet)
    trainer.fit(Module(), loader)


def main():
    torch.manual_seed(0)
    layers = [torch.nn.Flatten(), torch.nn.Dropout(0.2), torch.nn.Linear(192, 3)]
    model = torch.nn.Sequential(*layers)
    loader = DataLoader(Photos(sys.argv[1]), 2, shuffle=True, num_workers=1)
    train = {"accelerate": with_accelerate, "lightning": with_lightning}
    train[sys.argv[2]](model, loader, torch.optim.SGD(model.parameters(), 0.1))
    return hashlib.sha256(layers[-1].weight.detach().numpy().tobytes()).hexdigest()
