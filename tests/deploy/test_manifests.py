"""What can be checked of Compose, Kubernetes and the image without an engine."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import version

import pytest
import typer
import yaml

from deployment import COMPOSE_FILE, SECRETS, SERVICES, interpolate
from gcensor_service.base.settings import Settings
from gcensor_service.cli import app
from gcensor_service.node.launcher import CHECKED_RAY
from gcensor_service.node.telemetry import NO_ROUTE_PROBE, NO_TELEMETRY
from live import program
from support import ROOT

GIVEN = {name: f"secret-{number}" for number, name in enumerate(SECRETS)}
SENSITIVE = re.compile("TOKEN|PASSWORD|SECRET|DATABASE_URL|STORE_URI")
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
STEPS = re.findall(r"^([A-Z]+) (.*)", DOCKERFILE.replace("\\\n", ""), re.MULTILINE)
PINNED = re.compile(r"[\w/]+:\d+\.\d+[\w.-]*")  # on Docker Hub, and no moving tag such as `15`


def run(name, *arguments, **env):
    command, env = [program(name), *map(str, arguments)], {"PATH": os.environ["PATH"]} | env
    return subprocess.run(command, env=env, capture_output=True, text=True)


def compose_config(secrets):
    options = [f"--file={COMPOSE_FILE}", f"--env-file={os.devnull}", "--profile=gpu"]
    return run("docker-compose", *options, "config", "--format=json", **secrets)


@pytest.fixture(scope="module")
def services():
    done = compose_config(GIVEN)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


@pytest.fixture(scope="module")
def objects():
    """By kind and name."""
    done = run("kubectl", "kustomize", ROOT / "deploy/kubernetes")
    assert (done.returncode, done.stderr) == (0, "")
    return {(o["kind"], o["metadata"]["name"]): o for o in yaml.safe_load_all(done.stdout)}


@pytest.fixture(scope="module")
def cluster(objects):
    return objects["RayCluster", "ray"]


@pytest.fixture(scope="module")
def groups(cluster):
    workers = {group["groupName"]: group for group in cluster["spec"]["workerGroupSpecs"]}
    return {"head": cluster["spec"]["headGroupSpec"]} | workers


@pytest.fixture(scope="module")
def pods(objects, groups):
    plain = {name: o["spec"] for (kind, name), o in objects.items() if kind == "Deployment"}
    return {name: owner["template"]["spec"] for name, owner in (plain | groups).items()}


@pytest.fixture(scope="module")
def containers(objects, pods):
    """In Compose's terms. A value from the Secret or from the pod is None."""
    found = {}
    for name, pod in pods.items():
        [container], variables = pod["containers"], {}
        for source in container["envFrom"]:
            variables |= objects["ConfigMap", source["configMapRef"]["name"]]["data"]
        variables |= {entry["name"]: entry.get("value") for entry in container["env"]}
        found[name] = container | {"environment": variables}
    return found


def parse(command):
    """The options of a gcensor command, which must be one that the command line takes."""
    assert command[0] == "gcensor"
    return typer.main.get_command(app).commands[command[1]].make_context("", command[2:]).params


def steps(instruction):
    return [rest for name, rest in STEPS if name == instruction]


def test_the_test_deployment_reads_the_file_as_compose_does(services):
    for name, raw in SERVICES.items():
        read = {key: interpolate(value, GIVEN) for key, value in raw["environment"].items()}
        assert read == services[name]["environment"]
        assert raw.get("command") == services[name]["command"]


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_refuses_to_start_without_a_secret(missing):
    done = compose_config({name: value for name, value in GIVEN.items() if name != missing})
    assert done.returncode != 0 and missing in done.stderr


def test_no_secret_has_a_default(services, containers, objects):
    for service in services.values():
        for name, value in service["environment"].items():
            assert not (SENSITIVE.search(name) and value) or "secret-" in value, name
    for container in containers.values():
        given = [name for name, value in container["environment"].items() if value is not None]
        assert list(filter(SENSITIVE.search, given)) == []
    assert "Secret" not in {kind for kind, _ in objects}
    assert not SENSITIVE.search(DOCKERFILE)


def test_compose_publishes_only_the_api_and_mlflow_and_only_on_loopback(services):
    published = [(name, p["host_ip"]) for name, s in services.items() for p in s.get("ports", [])]
    assert sorted(published) == [("api", "127.0.0.1"), ("mlflow", "127.0.0.1")]
    assert [name for name, service in services.items() if "network_mode" in service] == []


def test_compose_checks_health_keeps_data_and_can_scale(services):
    assert [name for name, s in services.items() if "healthcheck" not in s] == ["bucket"]
    kept = {name for name, service in services.items() if "volumes" in service}
    assert {"postgres", "s3"} <= kept and not {"worker", "gpu-worker"} & kept
    assert [name for name, service in services.items() if "container_name" in service] == []
    gpu = services["gpu-worker"]
    [device] = gpu["deploy"]["resources"]["reservations"]["devices"]
    assert gpu["profiles"] == device["capabilities"] == ["gpu"]
    assert gpu["build"]["args"]["TORCH"].startswith("cu")


def test_the_gpu_worker_can_take_the_build_for_older_gpus():
    services = json.loads(compose_config(GIVEN | {"GPU_TORCH": "cu126"}).stdout)["services"]
    assert services["gpu-worker"]["build"]["args"]["TORCH"] == "cu126"


def test_the_image_finds_gkes_driver_and_keeps_torch_from_compiling(monkeypatch):
    from torch._native.common_utils import check_native_jit_disabled

    variables = dict(pair.split("=") for step in steps("ENV") for pair in step.split())
    assert "/usr/local/nvidia/lib64" in variables["LD_LIBRARY_PATH"].split(":")
    for name in filter(re.compile("TORCH_").match, variables):
        monkeypatch.setenv(name, variables[name])
    assert check_native_jit_disabled.__wrapped__()


def test_rays_object_store_takes_half_of_the_shared_memory(services, containers, pods):
    nodes = [services[name] for name in ("ray-head", "worker", "gpu-worker")]
    sizes = [int(node["shm_size"]) for node in nodes]
    for name in ("head", "cpu", "gpu"):
        nodes.append(containers[name])
        mounted = {mount["mountPath"]: mount["name"] for mount in containers[name]["volumeMounts"]}
        [volume] = [
            v["emptyDir"] for v in pods[name]["volumes"] if v["name"] == mounted["/dev/shm"]
        ]
        assert volume["medium"] == "Memory"
        sizes.append(int(volume["sizeLimit"].removesuffix("Gi")) * 2**30)
    setting = "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES"
    [limit] = {node["environment"][setting] for node in nodes}
    on_a_large_host = "import ray._private.utils as u; print(u.resolve_object_store_memory(2**40))"
    store = subprocess.check_output(
        [sys.executable, "-c", on_a_large_host], env=os.environ | {setting: limit}
    )
    assert set(sizes) == {2 * int(store)}


def test_images_are_pinned_and_come_from_public_hosts(services):
    images = [service["image"] for service in services.values() if "image" in service]
    assert [image for image in [*images, *steps("FROM")] if not PINNED.fullmatch(image)] == []
    assert re.findall(r"://([^/]+)", DOCKERFILE) == ["download.pytorch.org"]
    tested = services["s3"]["image"].rpartition(":")[2]
    assert tested in run("weed", "version").stdout.split()


def test_every_variable_is_a_setting_and_every_command_parses(services, containers):
    names = set(re.findall(r"GCENSOR_\w+", DOCKERFILE))
    commands = [json.loads(command) for command in steps("CMD")]
    for part in (*services.values(), *containers.values()):
        names |= {name for name in part["environment"] if name.startswith("GCENSOR_")}
        commands += [part["command"]] if (part["command"] or [""])[0] == "gcensor" else []
    assert "GCENSOR_DATABASE_URL" in names
    assert names <= {f"GCENSOR_{name.upper()}" for name in Settings.model_fields}
    assert len([parse(command) for command in commands]) == 9


def test_kubernetes_runs_what_compose_runs(services, containers):
    """Compose's commands are the ones that the cluster tests run."""
    for ours, theirs in {"api": "api", "mlflow": "mlflow", "head": "ray-head"}.items():
        lacking = services[theirs]["environment"].keys() - containers[ours]["environment"].keys()
        assert lacking == {"AWS_ENDPOINT_URL"}, ours
    assert containers["api"]["command"] == services["api"]["command"]
    assert containers["mlflow"]["command"] == services["mlflow"]["command"][:-1]  # its bucket


def test_mlflow_asks_for_the_apis_tokens_and_its_clients_have_one(services, containers):
    def in_compose(part, name):
        return services[part]["environment"][name]

    def in_kubernetes(part, name):
        return {entry["name"]: entry.get("valueFrom") for entry in containers[part]["env"]}[name]

    nodes = {
        in_compose: ["ray-head", "worker", "gpu-worker"],
        in_kubernetes: ["head", "cpu", "gpu"],
    }
    for given, names in nodes.items():
        for token in ("GCENSOR_TOKEN", "GCENSOR_READ_TOKEN"):
            assert given("mlflow", token) == given("api", token)
        for part in ("api", *names):
            assert given(part, "MLFLOW_TRACKING_TOKEN") == given("mlflow", "GCENSOR_TOKEN")
    for server in (services["mlflow"], containers["mlflow"]):
        assert "--app-name=gcensor" in server["command"]
        assert "mlflow" in server["environment"]["GCENSOR_ALLOWED_HOSTS"].split(",")


def test_mlflow_contacts_no_one(services, containers):
    names = ["MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK", "MLFLOW_MODEL_CATALOG_URI"]
    for server in (services["mlflow"], containers["mlflow"]):
        assert [server["environment"][name] for name in names] == [
            NO_TELEMETRY[name] for name in names
        ]


def test_the_objects_and_rays_pods_fit_the_kubernetes_schema(objects, cluster, groups, tmp_path):
    autoscaler = {"name": "autoscaler"} | {
        key: cluster["spec"]["autoscalerOptions"][key] for key in ("env", "securityContext")
    }
    specs = [group["template"]["spec"] for group in groups.values()]
    documents = [o for o in objects.values() if o is not cluster] + [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ray"}, "spec": spec}
        for spec in (*specs, {"containers": [autoscaler]})
    ]
    (tmp_path / "all.yaml").write_text(yaml.safe_dump_all(documents))
    done = run("kubernetes-validate", "--strict", tmp_path / "all.yaml")
    # Of a kind that it does not know it only warns, so count.
    assert (done.returncode, done.stdout.count(" passed ")) == (0, len(documents)), done.stdout


def test_the_ray_cluster_has_only_fields_that_kuberay_knows(cluster, groups):
    """The names are from KubeRay's ray-operator/apis/ray/v1/raycluster_types.go."""
    spec, common = cluster["spec"], {"template", "rayStartParams"}
    assert cluster["apiVersion"] == "ray.io/v1"
    assert spec.keys() == {
        *("rayVersion", "enableInTreeAutoscaling", "autoscalerOptions"),
        *("headGroupSpec", "workerGroupSpecs"),
    }
    known = {"version", "idleTimeoutSeconds", "upscalingMode", "securityContext", "env"}
    assert spec["autoscalerOptions"].keys() <= known
    assert spec["headGroupSpec"].keys() == common | {"serviceType"}
    for group in spec["workerGroupSpecs"]:
        assert group.keys() == common | {"groupName", "replicas", "minReplicas", "maxReplicas"}
    assert {type(v) for group in groups.values() for v in group["rayStartParams"].values()} == {str}


def test_rays_autoscaler_sees_the_sizes_that_the_nodes_declare(cluster, containers):
    from ray.autoscaler._private.kuberay import autoscaling_config

    assert cluster["spec"]["enableInTreeAutoscaling"] is True
    types = autoscaling_config._derive_autoscaling_config_from_ray_cr(cluster)
    types = types["available_node_types"]
    for name, seen in (("head", "headgroup"), ("cpu", "cpu"), ("gpu", "gpu")):
        options, size = parse(containers[name]["command"]), types[seen]["resources"]
        assert (size["CPU"], size.get("GPU", 0)) == (options["cpus"], options["gpus"])
        assert (
            int(containers[name]["resources"]["limits"].get("nvidia.com/gpu", 0)) == options["gpus"]
        )
    assert types["gpu"]["min_workers"] == 0 < types["gpu"]["max_workers"]
    assert types["gpu"]["resources"]["GPU"] > 0 and containers["gpu"]["image"].endswith("-cuda")
    assert containers["api"]["environment"]["GCENSOR_AUTOSCALING"] == "true"


def test_kuberay_starts_our_launcher_and_can_reach_it(cluster, groups, containers):
    assert cluster["metadata"]["annotations"]["ray.io/overwrite-container-cmd"] == "true"
    assert cluster["spec"]["rayVersion"] == CHECKED_RAY
    head = f"{cluster['metadata']['name']}-head-svc"
    assert containers["api"]["environment"]["GCENSOR_RAY_ADDRESS"] == f"http://{head}:8265"
    autoscaler = {e["name"]: e.get("value") for e in cluster["spec"]["autoscalerOptions"]["env"]}
    needed = NO_ROUTE_PROBE | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": None}
    assert needed.items() <= autoscaler.items()
    for name in groups:
        node, options = containers[name], parse(containers[name]["command"])
        assert needed.items() <= node["environment"].items()
        assert options["address"] == (None if name == "head" else f"{head}:6379")
        for probe in ("readinessProbe", "livenessProbe"):
            assert node[probe]["httpGet"] == {
                "path": "/api/healthz",
                "port": options["health_port"],
            }


def test_kubernetes_exposes_nothing_and_only_the_api_reaches_ray(objects, groups, pods):
    assert objects["Deployment", "api"]["spec"]["replicas"] == 2
    assert "Ingress" not in {kind for kind, _ in objects}
    types = [o["spec"].get("type") for (kind, _), o in objects.items() if kind == "Service"]
    assert (types, groups["head"]["serviceType"]) == ([None, None], "ClusterIP")
    assert not re.search("hostPort|hostNetwork", json.dumps(pods))
    policy, ray = objects["NetworkPolicy", "ray"]["spec"], {"ray.io/cluster": "ray"}
    assert policy["podSelector"]["matchLabels"] == ray
    allowed = [
        (peer["podSelector"]["matchLabels"], rule.get("ports"))
        for rule in policy["ingress"]
        for peer in rule["from"]
    ]
    assert allowed == [(ray, None), ({"app": "api"}, [{"port": 8265}])]


def test_nothing_of_ours_runs_as_root(pods):
    assert int(steps("USER")[-1].partition(":")[0]) > 0
    assert all(pod["securityContext"]["runAsNonRoot"] for pod in pods.values())


def test_the_image_gets_what_the_wheel_is_built_from_and_nothing_else(containers):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    copied = {source for step in steps("COPY") for source in shlex.split(step)[:-1]}
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    needed = {"pyproject.toml", "constraints.txt", project["project"]["readme"]}
    assert copied == needed | {package.split("/")[0] for package in packages}
    rules = re.findall(r"^[^#\n].*", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert rules[0] == "*" and {rule[1:] for rule in rules if rule[0] == "!"} == copied
    assert all(f":{version('gcensor')}-" in c["image"] for c in containers.values())


def test_the_images_extras_exist():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = re.search(r"'\.\[(.*)\]'", DOCKERFILE)[1].split(",")
    assert set(extras) <= project["optional-dependencies"].keys()
