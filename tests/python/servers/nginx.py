"""nginx, which serves a folder over HTTP and HTTPS."""

import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from .programs import free_ports, wait_for_port

# Without a master there is one process to kill, and it reads files as the user who started it.
CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{ worker_connections 4096; }}
http {{
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  log_format tabs escape=none
    '$request_method\t$request_uri\t$http_range\t$status\t$body_bytes_sent';
  access_log access.log tabs;
  sendfile on;
  server {{
    listen 127.0.0.1:{port} backlog=4096;
    listen 127.0.0.1:{tls_port} ssl backlog=4096;
    ssl_certificate server.pem;
    ssl_certificate_key server.key;
    root "{root}";
  }}
  server {{
    listen 127.0.0.1:{misnamed_port} ssl;
    ssl_certificate misnamed.pem;
    ssl_certificate_key misnamed.key;
    root "{root}";
  }}
}}
"""


class Logged(NamedTuple):
    method: str
    path: str
    range: str
    status: int
    sent: int


def certify(folder, name, *flags):
    """Writes NAME.key and NAME.pem, which is signed by itself unless the flags name a signer."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    files = ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}"]
    command = ["openssl", "req", "-x509", "-days", "2", *key, *files, *flags]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / f"{name}.pem"


class Nginx:
    """`ca` is the certificate to trust. It also signed one for another host, at `misnamed_port`."""

    def __init__(self, program, root, folder):
        self.root, self._program, self._folder = root, program, folder
        self.port, self.tls_port, self.misnamed_port = free_ports(3)
        self.ca = certify(folder, "ca")
        for name, host in [("server", "IP:127.0.0.1"), ("misnamed", "DNS:other.invalid")]:
            certify(
                *(folder, name, "-CA", "ca.pem", "-CAkey", "ca.key"),
                *("-addext", f"subjectAltName={host}", "-addext", "basicConstraints=CA:FALSE"),
            )
        text = CONFIGURATION.format(**vars(self))
        (folder / "nginx.conf").write_text(text)
        self.start()

    def start(self):
        log = self._folder / "error.log"
        with log.open("w") as output:
            command = [self._program, "-p", self._folder, "-c", "nginx.conf"]
            self._process = subprocess.Popen(command, stdout=output, stderr=output)
        wait_for_port(self.tls_port, lambda: self._process.poll() is None, log)

    def stop(self):
        """As a crash would: replies in progress are cut."""
        self._process.kill()
        self._process.wait()

    def target(self, path):
        """A file's path on the server, encoded. Braces stay, as they belong to patterns."""
        return "/" + quote(str(Path(path).relative_to(self.root)), safe="/{},*")

    def url(self, path, tls=False):
        origin = f"https://127.0.0.1:{self.tls_port}" if tls else f"http://127.0.0.1:{self.port}"
        return origin + self.target(path)

    def log(self):
        """The requests since clear_log(). Each is written just after its reply."""
        rows = [line.split("\t") for line in (self._folder / "access.log").read_text().splitlines()]
        return [Logged(*row[:3], int(row[3]), int(row[4])) for row in rows]

    def clear_log(self):
        (self._folder / "access.log").write_text("")
