"""A browser whose tab must stay on the service, and must log no error."""

import logging
import os
import socket
import threading
from unittest.mock import patch
from urllib.parse import urlsplit

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from browsing import EDGES, NODES
from gcensor_service.api.app import create_app
from gcensor_service.base.settings import Settings
from live import program
from own_data import upload

PATIENCE = 60_000  # milliseconds
WINDOW = {"width": 1300, "height": 1100}
FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-gpu",  # an emulated one costs far more than drawing without
]


@pytest.fixture(scope="module")  # no longer, as a thread can run only one Playwright at a time
def tab(stack):
    """One for all tests, since loading the page anew costs more than most of them."""
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)
        page = browser.new_page(base_url=stack.url, viewport=WINDOW)
        page.set_default_timeout(PATIENCE)
        page.errors, page.refused, page.asked = [], [], []

        def record(message):
            if "the server responded with a status of" in message.text:
                page.refused.append(int(message.text.partition("status of ")[2][:3]))
            elif message.type in ("error", "warning"):
                page.errors.append(message.text)

        page.on("console", record)
        page.on("pageerror", lambda error: page.errors.append(error.stack))
        page.context.on("request", lambda request: page.asked.append(request.url))
        yield page
    expect.set_options(timeout=None)


@pytest.fixture
def page(tab, stack):
    """The tab, off any screen. Its `refused` collects the statuses of requests that failed."""
    tab.set_viewport_size(WINDOW)
    tab.goto("/#/nowhere")
    expect(tab.get_by_role("link", name="Go to Explain")).to_be_visible()
    tab.refused = []
    yield tab
    tab.unroute_all()
    errors, asked, tab.errors, tab.asked = tab.errors, tab.asked, [], []
    assert errors == [] and 500 not in tab.refused
    ours = {urlsplit(stack.url).netloc, urlsplit(tab.url).netloc, ""}  # blobs and data have none
    assert [address for address in asked if urlsplit(address).netloc not in ours] == []


@pytest.fixture(scope="session")
def drawn_models(stack):
    """drawn/1 has a scorer, and drawn/2 has none."""
    assert upload(stack, "drawn", NODES["buffer"].decode(), EDGES["buffer"].decode()).is_success
    spec = {
        "dataset": "drawn",
        "split": {"kind": "random", "train": 0.5, "val": 0.3},
        "encoder": {"hidden": 8},
        "train": {"epochs": 3, "lr": 0.03},
        "grid": {"method.name": ["gcensor", "supervised"]},
    }
    stack.ended(stack.submit(spec))


@pytest.fixture
def guarded(stack, tmp_path):
    """The address of a second API with tokens. It has the stack's models, and nothing else."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket() as no_ray,  # bound but not listening, so it refuses
        patch.dict(os.environ),  # `create_app` changes these two
        patch.object(logging.root, "handlers", list(logging.root.handlers)),
    ):
        no_ray.bind(("127.0.0.1", 0))
        settings = Settings(
            home=tmp_path / "guarded",
            storage_url=str(stack.home / "storage"),
            mlflow_uri=stack.mlflow_url,
            ray_address=f"http://127.0.0.1:{no_ray.getsockname()[1]}",
            token="may-write",
            read_token="may-read",
            log_level="error",
        )
        app = create_app(settings)
        # Without its lifespan it tidies nothing, and the storage is the stack's.
        config = uvicorn.Config(app, lifespan="off", log_config=None, timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()
        app.state.services.serving.close()
