"""Trains a small Faster R-CNN of torchvision's on a COCO file.

python examples/train_detection.py IMAGES instances.json
"""

import argparse
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torchvision.models import detection
from torchvision.ops import Conv2dNormActivation, MultiScaleRoIAlign, box_iou

import pinfeed as pf


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--epochs", type=int, default=26)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--size", type=int, default=480, help="the shorter side of an image")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    return parser.parse_args(argv)


def make_model(classes: int, size: int) -> Any:
    """Any of torchvision's detectors will do in its place."""
    backbone = nn.Sequential(*(Conv2dNormActivation(n, 32, stride=2) for n in (3, 32, 32)))
    backbone.out_channels = 32  # type: ignore[assignment]
    return detection.FasterRCNN(
        backbone,
        rpn_anchor_generator=detection.rpn.AnchorGenerator(((size // 6, size // 3),)),
        rpn_post_nms_top_n_train=32,
        rpn_post_nms_top_n_test=32,
        box_roi_pool=MultiScaleRoIAlign(["0"], 3, 1),
        box_head=detection.faster_rcnn.TwoMLPHead(32 * 3 * 3, 64),
        box_predictor=detection.faster_rcnn.FastRCNNPredictor(64, classes + 1),
        min_size=size,
        _skip_resize=True,  # in training, where the loader draws the sizes
    )


def main(argv: list[str] | None = None) -> Any:
    args = parse_arguments(argv)
    coco = pf.Coco(args.images, args.annotations)
    train_set = pf.Subset(coco, [i for i in range(len(coco)) if i % 10 != 0])
    val_set = pf.Subset(coco, range(0, len(coco), 10))

    # torchvision's detectors take a list of images from 0 to 1, and normalise and pad them.
    output = {"batch_size": args.batch_size, "device": args.device, "framework": "torch"}
    output |= {"unequal": "list", "dtype": "float32"}
    sides = [args.size * eighths // 8 for eighths in (7, 8, 9)]
    augment = [pf.RandomShortestSize(sides, 2 * args.size), pf.RandomHorizontalFlip()]
    train = pf.Loader(train_set, augment, shuffle=True, **output)
    val = pf.Loader(val_set, [pf.Resize(args.size)], **output)

    torch.manual_seed(0)
    model = make_model(len(coco.category_ids), args.size).to(args.device)
    optimizer = torch.optim.Adam(model.parameters(), 0.005)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, args.epochs * len(train))
    for epoch in range(1, args.epochs + 1):
        model.train()
        for images, boxes, labels in train:
            # The model keeps class 0 for the background.
            targets = [{"boxes": b, "labels": n + 1} for b, n in zip(boxes, labels, strict=True)]
            loss = torch.stack([*model(images, targets).values()]).sum()
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()

        model.eval()
        found = []
        with torch.no_grad():
            for images, boxes, labels in val:
                for said, own_boxes, own_labels in zip(model(images), boxes, labels, strict=True):
                    fits = box_iou(own_boxes, said["boxes"]) > 0.5
                    fits &= (own_labels[:, None] + 1 == said["labels"]) & (said["scores"] > 0.5)
                    found.append(fits.any(dim=1))
        print(f"epoch {epoch}: found {torch.cat(found).float().mean():.1%} of the objects")
    return model


if __name__ == "__main__":
    main()
