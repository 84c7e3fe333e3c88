"""A long run that must lose and repeat nothing, and keep its memory flat.

    python -m scripts.soak --seconds 600 --device cpu

Three parts run at once on generated data, each in a process of its own and with a cache that is
smaller than the data:

    remote    tar shards with masks, from a server that fails now and then
    local     files, some of them broken, through many recipes; and boxes
    training  a PyTorch script under `pinfeed run`, with masks and boxes

The exit status is not 0 if a sample is lost, differs or comes twice, if a part hangs, or if memory,
threads or descriptors grow.
"""
