"""A read that does not return holds up neither Ctrl-C nor the garbage collector."""

from processes.snippets import run

STUCK = """
        import numpy as np
        gate, waiting = threading.Lock(), threading.Event()

        class Gated:
            def __len__(self):
                return 2

            def __getitem__(self, index):
                if index:
                    waiting.set()
                    with gate:
                        pass
                return np.zeros((2, 2), np.uint8)

        threads_at_rest = len(os.listdir("/proc/self/task"))
        gate.acquire()
        loader = pf.Loader(pf.FromSequence(Gated()), batch_size=1, threads=1, readers=0)
        next(iter(loader))
        waiting.wait()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
"""


def test_ctrl_c_ends_close(folder):
    script = """
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            loader.close()
        except KeyboardInterrupt:
            gate.release()
        try:
            next(iter(loader))
        except RuntimeError as error:
            print("closed" in str(error))
    """
    assert run(STUCK + script, folder) == ["True"]


def test_ctrl_c_ends_the_wait_at_exit(folder):
    script = """
        def interrupt(*_):
            signal.setitimer(signal.ITIMER_REAL, 0.1 if presses.pop() else 0)
            raise KeyboardInterrupt

        presses = [False, True]  # one for the loader, and one for its call into Python
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        sys.exit(7)
    """
    run(STUCK + script, folder, status=7)


def test_a_loader_is_dropped_under_a_lock_that_its_read_needs(folder):
    script = """
        del loader
        gate.release()
        while len(os.listdir("/proc/self/task")) > threads_at_rest:
            time.sleep(0.01)
    """
    run(STUCK + script, folder)
