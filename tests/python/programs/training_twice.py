"""For `pinfeed run`: trains as it was started, and then again with PyTorch's own loaders."""

import sys

from unchanged_training import main

if __name__ == "__main__":
    ours = main()

    import pinfeed.torch

    pinfeed.torch.uninstall()
    counts = pinfeed.torch.stats()
    theirs = main()
    assert pinfeed.torch.stats() == counts
    sys.stdout.write(f"weights {ours} {theirs}\n")
