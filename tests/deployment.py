"""docker-compose.yml as real processes on loopback: only hosts, ports and folders differ."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import boto3
import httpx
import psutil
import psycopg
import yaml

from live import Api, free_ports, kill_tree, program, until

COMPOSE_FILE = Path(__file__).parent.parent / "docker-compose.yml"
COMPOSE = yaml.safe_load(COMPOSE_FILE.read_text())
SERVICES = COMPOSE["services"]
SECRETS = ["GCENSOR_TOKEN", "GCENSOR_RAY_TOKEN", "POSTGRES_PASSWORD", "S3_SECRET_KEY"]

VARIABLE = re.compile(r"\$\{(\w+):([?-])([^}]*)\}")
HOST = re.compile(rf"(?:(?<=//)|(?<=[@=]))(?:{'|'.join(SERVICES)})(?=:\d|$)|0\.0\.0\.0")
PORT = re.compile(r"(?:(?<=:)|(?<=port=))\d{4,5}\b")
SHARED_PORTS = ["5000", "5432", "6379", "8265", "8333"]  # others are each replica's own


def interpolate(text, values):
    """Compose's `${NAME:?error}` and `${NAME:-default}`."""
    return VARIABLE.sub(lambda m: values[m[1]] if m[2] == "?" else values.get(m[1], m[3]), text)


class Part:
    """One container's stand-in. Its ports and its folder outlast a restart."""

    stop_signal, user = signal.SIGTERM, {}

    def __init__(self, deployment, name, service, *options, **env):
        self.name, self.process = name, None
        self.home, self.log = deployment.folder / name, deployment.folder / f"{name}.log"
        self.home.mkdir()
        # Short, for Ray's sockets, and outside pytest's folders, which only we may enter.
        self.temp = Path(tempfile.mkdtemp(prefix="g", dir="/tmp"))
        self._deployment, self._ports = deployment, dict(deployment.ports)
        given = SERVICES[service]
        self.command = [*map(self.local, given.get("command", [])), *options]
        self.variables = {k: self.local(v) for k, v in given["environment"].items()} | env
        self.health = self.local(given["healthcheck"]["test"][-1]) if "healthcheck" in given else ""

    def local(self, text):
        text = PORT.sub(lambda m: str(self.port_for(m[0])), HOST.sub("127.0.0.1", text))
        return interpolate(text, self._deployment.secrets)

    def port_for(self, in_compose):
        if in_compose not in self._ports:
            [self._ports[in_compose]] = free_ports(1)
        return self._ports[in_compose]

    def environment(self):
        from_compose = ("GCENSOR_", "AWS_", "MLFLOW_TRACKING_")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(from_compose)}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        own = {"PATH": path, "GCENSOR_HOME": self.home, "TMPDIR": self.temp}
        return inherited | own | {"AWS_CONFIG_FILE": os.devnull} | self.variables

    def start(self, wait=True):
        assert not self.is_running(), f"{self.name} is running"
        with self.log.open("a") as log:
            self.process = psutil.Popen(
                self.command,
                env=self.environment(),
                cwd=self.temp,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self.user,
            )
        if wait:
            self.wait()

    def wait(self):
        def is_up():
            assert self.is_running(), f"{self.name} ended:\n{self.log.read_text()[-4000:]}"
            return self.is_healthy()

        until(is_up, 300)

    def is_healthy(self):
        try:
            return self._deployment.probes.get(self.health).is_success
        except httpx.TransportError:
            return False

    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def family(self):
        """Its descendants, without `process` itself."""
        return self.process.children(recursive=True) if self.is_running() else []

    def stop(self):
        if self.is_running():
            self.process.send_signal(self.stop_signal)
        return self.process.wait(60)

    def kill(self):
        if self.is_running():
            kill_tree(self.process)

    def close(self):
        self.kill()
        shutil.rmtree(self.temp)


class Postgres(Part):
    """Does what the image does with its variables and its first-start script."""

    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave
    user = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}

    def __init__(self, deployment):
        super().__init__(deployment, "postgres", "postgres")
        self.command = [program("postgres"), "-D", "data", "-k", "", "-F"]
        self.command += ["-h", "127.0.0.1", "-p", str(self.port_for("5432"))]

    def create(self):
        (self.temp / "password").write_text(self.variables["POSTGRES_PASSWORD"])
        if self.user:
            for path in (self.temp, self.temp / "password"):
                shutil.chown(path, self.user["user"])
        initdb = [program("initdb"), "data", "--no-sync", "--encoding=UTF8", "--locale=C"]
        initdb += [
            "--auth=scram-sha-256",
            "--pwfile=password",
            "-U",
            self.variables["POSTGRES_USER"],
        ]
        subprocess.run(initdb, cwd=self.temp, check=True, stdout=subprocess.DEVNULL, **self.user)
        self.start()
        with self.connect("postgres") as database:
            database.execute(f"CREATE DATABASE {self.variables['POSTGRES_DB']}")
            database.execute(COMPOSE["configs"]["databases"]["content"])

    def connect(self, database="gcensor"):
        return psycopg.connect(
            host="127.0.0.1",
            port=self.port_for("5432"),
            user=self.variables["POSTGRES_USER"],
            password=self.variables["POSTGRES_PASSWORD"],
            dbname=database,
            autocommit=True,
        )

    def is_healthy(self):
        try:
            self.connect("postgres").close()
        except psycopg.OperationalError:
            return False
        return True


class S3(Part):
    """SeaweedFS. After a restart it reads at once, and holds back writes for about 15 seconds."""

    def __init__(self, deployment):
        inner = ["master.port", "volume.port", "filer.port"]
        inner += [f"{flag}.grpc" for flag in (*inner, "s3.port")]
        self._inner = dict(zip(inner, free_ports(len(inner)), strict=True))
        super().__init__(deployment, "s3", "s3", *(f"-{k}={v}" for k, v in self._inner.items()))
        options = [word.replace("=/data", f"={self.home}") for word in self.command]
        self.command = [program("weed"), *options]

    def client(self):
        return boto3.client(
            "s3",
            endpoint_url=f"http://127.0.0.1:{self.port_for('8333')}",
            region_name="us-east-1",
            aws_access_key_id=self.variables["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=self.variables["AWS_SECRET_ACCESS_KEY"],
        )

    def close(self):
        super().close()
        for port in (*self._inner.values(), self.port_for("8333")):
            for socket in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):  # it ignores TMPDIR
                socket.unlink()


class Replica(Part, Api):
    def __init__(self, deployment, name, **env):
        if benchmarks := os.environ.get("GCENSOR_DATA_DIR"):  # in place of a download
            env = {"GCENSOR_DATA_DIR": benchmarks} | env
        Part.__init__(self, deployment, name, "api", **env)
        url, token = f"http://127.0.0.1:{self.port_for('8000')}", self.variables["GCENSOR_TOKEN"]
        Api.__init__(self, url, self.variables["GCENSOR_MLFLOW_URI"], token)
        # It can start while another part is down, and so before Compose would call it healthy.
        self.readiness, self.health = self.health, f"{url}/healthz"


class Deployment:
    """`env` overrides the API replicas' variables. Each part's log is `folder/<name>.log`."""

    def __init__(self, folder, replicas=2, **env):
        for name in ("postgres", "initdb", "weed"):
            program(name)  # skip before anything is made
        self.folder, self.probes = folder, httpx.Client(timeout=10)
        self.secrets = {name: secrets.token_hex(16) for name in (*SECRETS, "GCENSOR_READ_TOKEN")}
        self.ports = dict(zip(SHARED_PORTS, free_ports(len(SHARED_PORTS)), strict=True))
        self.postgres, self.s3 = Postgres(self), S3(self)
        self._bucket, self.mlflow = Part(self, "bucket", "bucket"), Part(self, "mlflow", "mlflow")
        self.nodes = self.head, self.worker = [
            Part(self, name, service, "--cpus=1", "--gpus=1")
            for name, service in (("head", "ray-head"), ("worker", "worker"))
        ]
        self.apis = [Replica(self, f"api{number}", **env) for number in range(replicas)]
        self.parts = [*self.apis, self.worker, self.head, self.mlflow, self.s3, self.postgres]
        self.ray = httpx.Client(
            base_url=self.apis[0].variables["GCENSOR_RAY_ADDRESS"],
            headers={"Authorization": f"Bearer {self.secrets['GCENSOR_RAY_TOKEN']}"},
            timeout=30,
        )

    def start(self):
        for part in (self.s3, *self.nodes):
            part.start(wait=False)
        self.postgres.create()
        self.mlflow.start(wait=False)
        self.make_bucket()
        self.revive()

    def make_bucket(self):
        self.s3.wait()
        self._bucket.start(wait=False)
        assert self._bucket.process.wait(120) == 0, self._bucket.log.read_text()

    def revive(self, but=None):
        """Start each part that is down, `but` one node, and wait until all is well."""
        parts = [part for part in self.parts if part is not but]
        if not self.head.is_running():
            self.worker.kill()  # a new head is a new cluster, which it would leave only slowly
        for part in (self.postgres, self.s3):
            if not part.is_running():
                part.start()
        for part in parts:
            if not part.is_running():
                part.start(wait=False)
        for part in reversed(parts):
            part.wait()
        until(lambda: all(api.http.get(api.readiness).is_success for api in self.apis))
        until(lambda: len(self.ray_nodes()) == len(set(self.nodes) - {but}))

    def ray_nodes(self):
        """Ray's record of each live node, with `nodeId`, `isHeadNode` and `resourcesTotal`."""
        summary = self.ray.get("/nodes", params={"view": "summary"}).json()["data"]["summary"]
        return [node["raylet"] for node in summary if node["raylet"]["state"] == "ALIVE"]

    def close(self):
        with ExitStack() as stack:  # one that fails must not spare the others
            for part in (self._bucket, *reversed(self.parts)):
                stack.callback(part.close)


@contextmanager
def running(folder, **env):
    deployment = Deployment(folder, **env)
    try:
        deployment.start()
        with patch.dict(os.environ, MLFLOW_TRACKING_TOKEN=deployment.secrets["GCENSOR_TOKEN"]):
            yield deployment
    finally:
        deployment.close()
