"""SeaweedFS, an S3 server. It takes seconds to start, so all of pytest's processes share one."""

import contextlib
import fcntl
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

from .environment import KEY, SECRET
from .programs import PATIENCE_S, free_ports, wait_for_port

# Ends with the server, and ends it even if the run that owns it, whose process id is $0, is killed.
WATCHDOG = '(tail --pid="$0" -f /dev/null; kill -KILL 0) & "$@"; kill -KILL 0'
# By default a bucket starts with seven volumes.
ONE_VOLUME = {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}


class SharedServer:
    """Made by the run's first process. Its workers are given the same `owner` and `folder`."""

    def __init__(self, owner=None, folder=None):
        self.owner = owner or os.getpid()
        self.folder = Path(folder or Path(tempfile.gettempdir(), f"pinfeed-s3-{uuid.uuid4().hex}"))

    def start(self, program):
        """Starts the server, unless another process has, and does not wait for it."""
        with self._locked():
            if not (self.folder / "state.json").exists():
                self._launch(program)

    def port(self, program):
        """Waits until the server takes files."""
        self.start(program)
        with self._locked():
            state = self._state()
            if not (self.folder / "ready").exists():
                wait_for_port(state["s3"], lambda: _is_running(state["group"]), self.folder / "log")
                _wait_until_writable(client(state["s3"]))
                (self.folder / "ready").touch()
        return state["s3"]

    def close(self):
        """Kills the server, which would take half a minute to stop by itself."""
        if os.getpid() != self.owner:
            return
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            state = self._state()
            for port in state["ports"]:
                for socket in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                    socket.unlink()
            os.killpg(state["group"], signal.SIGKILL)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _state(self):
        return json.loads((self.folder / "state.json").read_text())

    @contextlib.contextmanager
    def _locked(self):
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _launch(self, program):
        keys = [{"accessKey": KEY, "secretKey": SECRET}]
        user = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        parts = ["master", "volume", "filer", "s3"]
        names = [f"{part}.{port}" for part in parts for port in ("port", "port.grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        command = [
            *(program, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256"),
            *("-volume.max=100", "-volume.minFreeSpace=0"),
            *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"),
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        with (self.folder / "log").open("w") as output:
            self._process = subprocess.Popen(
                ["sh", "-c", WATCHDOG, str(self.owner), *command],
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], "HOME": str(self.folder), **ONE_VOLUME},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        state = {"group": self._process.pid, "ports": [*ports.values()], "s3": ports["s3.port"]}
        (self.folder / "state.json").write_text(json.dumps(state))


def _is_running(process_id):
    with contextlib.suppress(FileNotFoundError):
        return ") Z " not in Path(f"/proc/{process_id}/stat").read_text()
    return False


def client(port):
    import botocore.config
    import botocore.session

    config = botocore.config.Config(
        s3={"addressing_style": "path"}, request_checksum_calculation="when_required", proxies={}
    )
    return botocore.session.Session().create_client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{port}",
        region_name="us-east-1",
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
        config=config,
    )


def _wait_until_writable(s3):
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            with contextlib.suppress(s3.exceptions.BucketAlreadyOwnedByYou):
                s3.create_bucket(Bucket=Bucket.name)
            s3.put_object(Bucket=Bucket.name, Key="ready", Body=b"ready")
            return
        except s3.exceptions.ClientError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


class Bucket:
    """A new, empty folder in the one bucket, because each bucket takes volumes of its own."""

    name = "tests"

    def __init__(self, port, client):
        self.port, self.client = port, client
        self.endpoint = f"http://127.0.0.1:{port}"
        self.prefix = uuid.uuid4().hex[:12] + "/"

    def url(self, key=""):
        return f"s3://{self.name}/{self.prefix}{key}"

    def put(self, key, content):
        """`content` is bytes, or a file's path. Returns the object's URL."""
        body = content if isinstance(content, bytes) else Path(content).read_bytes()
        self.client.put_object(Bucket=self.name, Key=self.prefix + key, Body=body)
        return self.url(key)

    def put_folder(self, folder, key=""):
        """Copies the files under `folder` to below `key`, and returns that URL."""
        for path in sorted(Path(folder).rglob("*")):
            if path.is_file():
                self.put(str(key / path.relative_to(folder)), path)
        return self.url(key)

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=self.prefix + key)
