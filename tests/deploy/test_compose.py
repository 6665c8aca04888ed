"""What can be checked of the Compose stack without a Docker engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from tests.daemon.process import Daemon, Feed
from tests.deploy.history import SOURCES
from tests.deploy.places import ROOT, program
from tests.receivers import WebhookServer
from upswell.settings import load_settings


def make_passwords(folder):
    subprocess.run(["sh", ROOT / "deploy/passwords.sh"], cwd=folder, check=True)
    lines = (folder / ".env").read_text().splitlines()
    return dict(line.split("=") for line in lines)


def configure(env_file):
    """On a copy, so that the checkout's own .env and monitor.env play no part."""
    file = shutil.copy(ROOT / "docker-compose.yml", env_file.parent)
    command = [program("docker-compose"), "-f", file, "--profile", "demo", "config"]
    env = {"PATH": os.environ["PATH"], "HOME": str(env_file.parent)}
    return subprocess.run([*command, "--format", "json"], capture_output=True, text=True, env=env)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("compose")


@pytest.fixture(scope="module")
def services(folder):
    make_passwords(folder)
    done = configure(folder / ".env")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_without_passwords_it_says_how_to_make_them(tmp_path):
    done = configure(tmp_path / ".env")
    assert done.returncode != 0
    assert "run make passwords" in done.stderr


def test_passwords_are_random_private_and_never_replaced(tmp_path, folder):
    (tmp_path / ".env").write_text("GRAFANA_SECRET_KEY=\nREADER_DB_PASSWORD=mine")
    first = make_passwords(tmp_path)
    assert make_passwords(tmp_path) == first
    assert first.pop("READER_DB_PASSWORD") == "mine"
    assert (tmp_path / ".env").stat().st_mode & 0o777 == 0o600
    made = [*first.values(), *make_passwords(folder).values()]
    assert len(set(made)) == len(made) == 9
    assert all(re.fullmatch("[0-9a-f]{48}", value) for value in made)


def test_no_password_is_fixed(services, folder):
    given = {urlsplit(services["monitor"]["environment"]["UPSWELL_STORE__URL"]).password}
    for service in services.values():
        environment = service.get("environment", {})
        given |= {value for key, value in environment.items() if re.search("PASSW|SECRET", key)}
    assert given == set(make_passwords(folder).values())


def test_every_mounted_file_exists_and_is_read_only(services, folder):
    mounts = [v for s in services.values() for v in s["volumes"] if v["type"] == "bind"]
    assert mounts
    for mount in mounts:
        assert (ROOT / Path(mount["source"]).relative_to(folder)).exists()
        assert mount["read_only"]


def test_servers_are_pinned_checked_kept_and_on_loopback(services):
    servers = {name: service for name, service in services.items() if "image" in service}
    assert servers.keys() == {"kafka", "postgres", "prometheus", "grafana", "mailpit"}
    for name, server in servers.items():
        assert re.search(r":v?\d+\.\d+", server["image"]), name
        assert server["healthcheck"]["test"], name
        assert any(volume["type"] == "volume" for volume in server["volumes"]), name
        assert all(port["host_ip"] == "127.0.0.1" for port in server.get("ports", ())), name


def test_grafanas_data_sources_stay_at_the_images_versions(services):
    assert services["grafana"]["environment"]["GF_PLUGINS_PREINSTALL_AUTO_UPDATE"] == "false"


def test_the_images_health_check_ignores_a_proxy(broker, tmp_path):
    dockerfile = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    [check] = re.findall(r"^HEALTHCHECK .*? CMD (.*)$", dockerfile, re.M)
    with Daemon(tmp_path, kafka=Feed(broker).settings) as daemon, WebhookServer() as proxy:
        daemon.wait_until_ready()
        env = {"PATH": str(Path(sys.executable).parent), "HTTP_PROXY": proxy.url}
        done = subprocess.run(check.replace("9464", str(daemon.port)), shell=True, env=env)
    assert done.returncode == 0


def test_the_services_find_each_other_and_the_monitor_can_scale(services):
    settings = load_settings(ROOT / "deploy/upswell.toml")
    assert not {"container_name", "ports"} & services["monitor"].keys()
    prometheus = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    [discovery] = prometheus["scrape_configs"][0]["dns_sd_configs"]
    assert (discovery["names"], discovery["port"]) == (["monitor"], settings.http.port)
    listeners = services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert f"://{settings.kafka.bootstrap_servers}" in listeners
    hosts = {urlsplit("//" + s["url"].removeprefix("http://")).hostname for s in SOURCES.values()}
    assert hosts | {settings.email.host} <= services.keys()


def test_the_image_copies_what_exists_and_does_not_run_as_root():
    dockerfile = (ROOT / "Dockerfile").read_text()
    admitted = re.findall(r"^!(.*?)/?$", (ROOT / ".dockerignore").read_text(), re.M)
    copies = re.findall(r"^COPY (?!--from)(.*) \S+$", dockerfile, re.M)
    assert sorted(" ".join(copies).split()) == sorted(admitted)
    assert all((ROOT / name).exists() for name in admitted)
    build, final = re.findall(r"^FROM (\S+)", dockerfile, re.M)
    assert build == final.replace("-slim", "") != final  # the same Python, with a compiler
    assert int(re.findall(r"^USER (\d+)$", dockerfile, re.M)[-1]) > 0
