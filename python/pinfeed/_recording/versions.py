"""The releases that recording has been tested against. With any other it does not guess."""

import sys

_KNOWN = {"torch": "2.11", "torchvision": "0.26", "PIL": "13.0", "timm": "1.0"}


def unknown(*packages: str) -> str:
    """Names the first that is imported, and of another release. Empty if there is none."""
    for package in packages:
        if (module := sys.modules.get(package)) is None:
            continue
        version = str(getattr(module, "__version__", "of no version"))
        if not version.startswith(f"{_KNOWN[package]}."):
            name = "Pillow" if package == "PIL" else package
            return f"{name} {version}, not {_KNOWN[package]}"
    return ""
