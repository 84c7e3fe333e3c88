"""Ctrl-C, exit, fork and collection at seeded moments, with a Python source and Lambda running."""

import pytest

from processes.snippets import run

IN_PYTHON = """
        import gc, pathlib, random, warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # of fork with threads
        signal.signal(signal.SIGINT, signal.default_int_handler)
        moments = random.Random(int(os.environ.get("SEED", 0)))

        class Files:
            def __init__(self, during):
                self.paths = sorted(pathlib.Path(sys.argv[1]).rglob("*.jpg"))
                self.during = during

            def __len__(self):
                return len(self.paths)

            def __getitem__(self, index):
                if index:
                    self.during()
                return self.paths[index].read_bytes(), index

        def busy(during=lambda: time.sleep(0.0002), device=sys.argv[2]):
            def stripe(array, rng):
                during()
                array[0] = rng.integers(256)

            transforms = [pf.RandomResizedCrop(8), pf.Lambda(stripe)]
            source = pf.FromSequence(Files(during))
            return pf.Loader(source, transforms, batch_size=2, threads=3, device=device)

        def first_epoch(loader):
            loader.set_epoch(0)
            return [images.tobytes() for images, _ in loader]

        def churn(loader):
            while True:
                for _ in zip(range(moments.randint(1, 6)), loader):
                    loader.state_dict()

        expected = first_epoch(busy(device="cpu"))
"""


def test_after_ctrl_c_the_loader_gives_the_same_bytes(folder, device):
    script = """
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        loader = busy()
        for _ in range(25):
            try:
                signal.setitimer(signal.ITIMER_REAL, moments.uniform(1e-5, 0.01), 0.5)
                churn(loader)
            except KeyboardInterrupt:
                signal.setitimer(signal.ITIMER_REAL, 0)
            print(first_epoch(loader) == expected)
    """
    assert run(IN_PYTHON + script, folder, device) == ["True"] * 25


@pytest.mark.parametrize("seed", range(3))
def test_exit_keeps_its_status(folder, device, seed):
    script = """
        def come_and_go():
            while True:
                cycle = [busy(lambda: gc.collect(0))]
                cycle.append(cycle)
                next(iter(cycle[0]))

        loader = busy()
        first_epoch(loader)
        threading.Thread(target=come_and_go, daemon=True).start()
        signal.signal(signal.SIGALRM, lambda *_: sys.exit(7))
        signal.setitimer(signal.ITIMER_REAL, moments.uniform(1e-5, 0.05))
        churn(loader)
    """
    run(IN_PYTHON + script, folder, device, status=7, SEED=str(seed))


def test_a_forked_child_loads_on_the_host_and_exits(folder, device):
    script = """
        def consume():
            while not done:
                next(batches)

        loader, done = busy(), False
        batches = loader.repeat()
        (consumer := threading.Thread(target=consume)).start()
        for _ in range(4):
            time.sleep(moments.uniform(0, 0.01))
            if os.fork() == 0:
                signal.alarm(20)
                try:
                    next(batches)
                except RuntimeError:
                    sys.exit(first_epoch(busy(device="cpu")) != expected)
                sys.exit("the parent's loader ran")
            print(os.wait()[1], flush=True)
        done = True
        consumer.join()
        print(first_epoch(loader) == expected)
    """
    assert run(IN_PYTHON + script, folder, device) == ["0"] * 4 + ["True"]


def test_collection_on_any_thread_ends_every_thread(folder, device):
    script = """
        def collect():
            if moments.random() < 0.2:
                gc.collect()

        def threads():
            return len(os.listdir("/proc/self/task"))

        first_epoch(busy())
        gc.freeze()  # so that a full collection is quick
        at_rest = threads()
        survivor = busy(collect)
        for _ in range(25):
            cycle = [iter(busy(collect))]
            cycle += [cycle, *zip(range(moments.randint(1, 4)), cycle[0])]
            del cycle
            assert first_epoch(survivor) == expected
        del survivor
        while threads() > at_rest:
            gc.collect()
            time.sleep(0.01)
    """
    run(IN_PYTHON + script, folder, device)
