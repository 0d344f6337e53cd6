"""Run the dashboard on a production WSGI server until it is stopped."""

import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import CancelledError
from clusterdeck.pages.catalog import PAGES
from clusterdeck.pages.view import Page, Screen
from clusterdeck.web.api.routes import Ask
from clusterdeck.web.door.access import door_of
from clusterdeck.web.door.visitors import LOCAL_USER, new_token
from clusterdeck.web.running.listening import listen
from clusterdeck.web.running.welcome import welcome
from clusterdeck.web.settings import Settings
from clusterdeck.web.shell import create_site, home_page

CANNOT_LISTEN = Problem("Could not listen on {host}, port {port}: {reason}. Try another --port.")

# Seconds in which the first picture has the machine to itself.
_HEAD_START = "5"


def serve(file: Path | None, recipe: Recipe, settings: Settings, open_browser: bool) -> None:
    if settings.is_shared and not (settings.token or settings.redis):
        settings = replace(settings, token=new_token())
    host, port = settings.interface, settings.port
    app, site = create_site(file, recipe, settings)
    try:
        server = listen(app, host, port)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise CANNOT_LISTEN.error(host=host, port=port, reason=reason) from error

    # A name may stand for several addresses.
    taken = getattr(server, "effective_port", None) or server.effective_listen[0][1]
    welcome(door_of(app), taken, open_browser)

    # The first picture is computed while the browser is still loading the page.
    site.draw(up_to_its_picture(PAGES[home_page(site)]), Ask(serial=1), LOCAL_USER, patience=0)
    compiler = start_compiler(_HEAD_START)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server.run()
    finally:
        compiler.terminate()
        site.tabs.close()


class _Unwatched(Screen):
    def ready(self) -> None:
        raise CancelledError


def up_to_its_picture(page: Page) -> Page:
    """Without the side plots and scores, which would run beside the next page."""
    return replace(page, draw=lambda view: page.draw(replace(view, screen=_Unwatched())))


def start_compiler(delay: str) -> subprocess.Popen[bytes]:
    """Compiling holds the GIL, so another process fills the compile cache for the other methods."""
    # It imports from where this one does. Without -P, it would run a csv.py among the user's data.
    command = [sys.executable, "-P", "-m", "clusterdeck.engine.warm", delay]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})
