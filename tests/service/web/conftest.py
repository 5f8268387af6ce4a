"""A browser whose tabs must stay on the service, and must log no error."""

import logging
import os
import socket
import threading
from contextlib import contextmanager
from unittest.mock import patch

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from gcensor_service.api.app import create_app
from gcensor_service.settings import Settings
from live import program

PATIENCE = 60_000  # milliseconds
FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-gpu",  # an emulated one costs far more than drawing without
]


@pytest.fixture(scope="module")  # no longer, as a thread can run only one Playwright at a time
def tab(stack):
    """Opens a tab on a service. `page.refused` collects the statuses that it complained of."""

    @contextmanager
    def opened(url=stack.url, **options):
        options = {"viewport": {"width": 1300, "height": 1400}} | options
        with browser.new_context(base_url=url, **options) as context:
            page, errors, requests = context.new_page(), [], []
            page.set_default_timeout(PATIENCE)
            page.refused = []

            def hear(message):
                if "the server responded with a status of" in message.text:
                    page.refused.append(int(message.text.partition("status of ")[2][:3]))
                elif message.type in ("error", "warning"):
                    errors.append(message.text)

            page.on("console", hear)
            page.on("pageerror", lambda error: errors.append(error.stack))
            context.on("request", lambda request: requests.append(request.url))
            yield page
        assert errors == [] and [status for status in page.refused if status == 500] == []
        assert [r for r in requests if not r.startswith((f"{url}/", f"blob:{url}/", "data:"))] == []

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)
        yield opened
    expect.set_options(timeout=None)


@pytest.fixture
def page(tab):
    with tab() as opened:
        yield opened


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
