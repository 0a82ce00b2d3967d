"""A throwaway S3 server and Dask cluster on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import uuid
from contextlib import suppress

import botocore.session
import distributed
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.command import free_port
from tests.support.prefect_server import wait_for


def start(stack, command, log, **options):
    """Start a process that is killed when `stack` closes."""
    output = stack.enter_context(log.open("ab"))
    process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


class S3Server:
    """SeaweedFS, reached through a relay that a test can cut."""

    def __init__(self, stack, folder):
        assert shutil.which("weed"), "These tests need SeaweedFS: `weed` is not on the PATH."
        ports = {
            f"{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        self.environment = {
            "AWS_ACCESS_KEY_ID": "test-key",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        command = ["weed", "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        command += [
            "-master.volumeSizeLimitMB=64",
            "-volume.max=200",
            "-master.telemetry=false",
            "-s3.port.iceberg=0",
        ]
        command += [f"-{name}={port}" for name, port in ports.items()]
        start(stack, command, folder / "log", cwd=folder, env=os.environ | self.environment)
        self.relay = stack.enter_context(Relay(ports["s3.port"]))
        self.environment["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{self.relay.port}"
        self.client = botocore.session.get_session().create_client(
            "s3",
            "us-east-1",
            endpoint_url=self.environment["AWS_ENDPOINT_URL"],
            aws_access_key_id="test-key",
            aws_secret_access_key="test-secret",
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )
        self.bucket = f"test-{uuid.uuid4().hex[:8]}"
        wait_for(self._is_ready)

    def _is_ready(self):
        with suppress(BotoCoreError, ClientError):
            self.client.create_bucket(Bucket=self.bucket)
        with suppress(BotoCoreError, ClientError):
            return self.client.put_object(Bucket=self.bucket, Key="ready", Body=b"yes")
        return False


class Relay:
    """Passes connections on to a port of this machine, unless it is cut."""

    def __init__(self, target):
        self.port, self._target = free_port(), target

    def __enter__(self):
        self._sockets = [socket.create_server(("127.0.0.1", self.port))]
        threading.Thread(target=self._accept, args=(self._sockets,), daemon=True).start()
        return self

    def __exit__(self, *_exception):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    cut, mend = __exit__, __enter__

    def _accept(self, sockets):
        while sockets[0].fileno() >= 0:
            with suppress(OSError):
                sockets.append(near := sockets[0].accept()[0])
                sockets.append(far := socket.socket())
                far.connect_ex(("127.0.0.1", self._target))
                for pair in ((near, far), (far, near)):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    @staticmethod
    def _pass_on(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class DaskCluster:
    """A scheduler and its workers, each a process in a folder that holds none of the project."""

    def __init__(self, stack, folder, environment):
        self._stack, self._folder, self._environment = stack, folder, environment
        port = free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self._start("scheduler", f"--port={port}")
        self.client = stack.enter_context(
            distributed.Client(self.address, timeout=120, set_as_default=False)
        )
        self.workers = []

    def grow_to(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            self.workers.append(self._start("worker", self.address, "--nthreads=1", "--no-nanny"))
        wait_for(lambda: len(self.client.nthreads()) == count, 120)

    def _start(self, role, *arguments):
        command = [sys.executable, "-m", "dask", role, *arguments, "--host=127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        log = self._folder / f"{role}.log"
        return start(self._stack, command, log, cwd=self._folder, env=self._environment)
