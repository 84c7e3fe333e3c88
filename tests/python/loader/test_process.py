"""Signals, exit, fork and resources, each in a process of its own."""

from processes.snippets import run


def test_using_pinfeed_imports_no_framework(folder):
    script = """
        list(make())
        print("loaded:", *{"torch", "torchvision", "jax", "tensorflow", "cupy"} & set(sys.modules))
    """
    assert run(script, folder) == ["loaded:"]


def test_the_host_needs_no_opencl_driver(folder, tmp_path):
    script = """
        print(len(list(make())), len(list(make(device="auto"))))
        # A GPU's driver is found even when it is not registered.
        if not any(info.is_gpu for info in pf.devices()):
            assert [info.id for info in pf.devices()] == ["cpu"]
            try:
                make(device="opencl")
            except pf.DeviceError as error:
                assert "opencl" in str(error).lower()
            else:
                sys.exit("a missing device fell back silently")
    """
    assert run(script, folder, OCL_ICD_VENDORS=str(tmp_path), OCL_ICD_FILENAMES="") == ["3", "3"]


def test_ctrl_c_ends_a_long_wait_and_loses_no_batch(folder, device):
    # The batch is padded until it takes many times longer than the signal.
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        loader = make(8, batch_size=15000, last_batch="pad", threads=1, depth=1)
        batches = iter(loader)
        threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            next(batches)
        except KeyboardInterrupt:
            print(loader.stats()["images"], len(next(batches)[0]))
    """
    assert run(script, folder, device) == ["0", "15000"]


def test_an_uncaught_ctrl_c_ends_the_process(folder, device):
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for step, batch in enumerate(for_ever(make())):
            if step == 5:
                threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT]).start()
    """
    run(script, folder, device, status=-2)


def test_exit_with_live_loaders_batches_and_a_consuming_thread(folder, device):
    script = """
        batches = iter(make(framework="native"))
        cycle = [batches, next(batches), next(iter(make()))]
        cycle.append(cycle)
        started = threading.Event()

        def consume():
            for batch in for_ever(make()):
                started.set()

        threading.Thread(target=consume, daemon=True).start()
        started.wait()
        sys.exit(7)
    """
    for _ in range(6):  # where the thread stands at exit is a matter of chance
        run(script, folder, device, status=7)


def test_a_forked_child_cannot_use_the_loader_and_does_not_harm_it(folder, device):
    script = """
        expected = [images.tobytes() for images, _ in make(device="cpu")]
        loader = make()
        batches = iter(loader)
        first = next(batches)
        if os.fork() == 0:
            signal.alarm(20)
            try:
                next(batches)
            except RuntimeError as error:
                print("fork" in str(error))
            del loader, batches, first
            print([images.tobytes() for images, _ in make(device="cpu")] == expected)
            sys.exit()
        print(os.wait()[1], [images.tobytes() for images, _ in [first, *batches]] == expected)
    """
    assert run(script, folder, device) == ["True", "True", "0", "True"]


def test_a_new_loader_in_a_forked_child_works_or_says_why_not(folder, device):
    script = """
        list(make())
        if os.fork() == 0:
            signal.alarm(5)
            try:
                print(len(list(make())) == 3, flush=True)
            except (pf.DeviceError, RuntimeError) as error:
                print("fork" in str(error), flush=True)
            os._exit(0)
        print(os.wait()[1])
    """
    assert run(script, folder, device) == ["True", "0"]


def test_a_daemon_thread_ends_quietly_when_exit_closes_its_loader(folder, device):
    script = """
        import atexit

        def consume():
            for _ in loader.repeat():
                started.set()

        threading.excepthook = lambda raised: print(raised.exc_type.__name__, flush=True)
        loader, started = make(), threading.Event()
        (consumer := threading.Thread(target=consume, daemon=True)).start()
        started.wait()
        atexit._run_exitfuncs()
        consumer.join()
    """
    assert run(script, folder, device) == ["SystemExit"]


def test_an_idle_loader_uses_no_cpu(folder, device):
    script = """
        from pathlib import Path

        loader = make(threads=4)
        list(loader)
        # NVIDIA's driver has a thread that wakes ten times a second, with or without pinfeed.
        names = Path("/proc/self/task").glob("*/comm")
        drivers = [int(n.parent.name) for n in names if n.read_text() == "cuda-EvtHandlr\\n"]

        def cpu_seconds():
            # This is how Linux numbers the CPU clock of a thread.
            return time.process_time() - sum(time.clock_gettime(~t << 3 | 6) for t in drivers)

        quietest = 1.0
        for _ in range(20):  # until prefetch is done
            start = cpu_seconds()
            time.sleep(0.25)
            quietest = min(quietest, cpu_seconds() - start)
            if quietest < 0.002:
                break
        print(quietest)
    """
    assert float(run(script, folder, device)[0]) < 0.002


def test_memory_stays_flat_across_epochs_and_breaks(folder, device):
    script = """
        def resident_after(epochs):
            for epoch in range(epochs):
                for batch in loader:
                    if epoch % 5 == 0:
                        break
            with open("/proc/self/statm") as statm:
                return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        loader = make(shuffle=True, threads=2)
        print(-resident_after(200) + resident_after(1000))
    """
    assert int(run(script, folder, device)[0]) < 1 << 20


def test_dropped_loaders_leave_no_threads_or_files(folder, device):
    script = """
        def held():
            next(iter(make(threads=3)))
            time.sleep(0.05)  # a joined thread leaves /proc a moment later
            return len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))

        keeps_the_driver_up = make()
        list(keeps_the_driver_up)
        print(len({held() for _ in range(4)}))
    """
    assert run(script, folder, device) == ["1"]


def test_a_loader_that_was_never_used_is_refused_in_a_forked_child(folder, device):
    script = """
        loader = make()
        if os.fork() == 0:
            try:
                len(loader)
            except RuntimeError as error:
                sys.exit("fork" not in str(error))
            sys.exit(2)
        print(os.wait()[1])
    """
    assert run(script, folder, device) == ["0"]
