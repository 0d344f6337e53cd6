"""What a server says when it starts, and the link that it opens."""

import sys
import threading
import webbrowser
from urllib.parse import urlencode

from clusterdeck.web.api.links import base_url, local_host, network_hosts
from clusterdeck.web.door.access import Door
from clusterdeck.web.settings import Settings, is_loopback


def welcome(door: Door, port: int, open_browser: bool) -> threading.Thread:
    """Gives the thread that opens the browser, which may block for as long as that runs."""
    settings = door.settings
    url = base_url(local_host(settings.interface), port) + settings.prefix[1:]
    print(f"clusterdeck is running at {url} (Ctrl+C stops it)", flush=True)
    if door.keys:
        _invite(settings, port)
        url = f"{settings.public_url or url}?owner={door.keys.owner_key}"

    def hand_over() -> None:
        # A terminal may be on the projector, so the owner's link is printed only if need be.
        if not (open_browser and webbrowser.open(url)) and door.keys:
            print(f"Your own link, which opens your stored data. Keep it to yourself:\n  {url}")
        sys.stdout.flush()

    thread = threading.Thread(target=hand_over, daemon=True)
    thread.start()
    return thread


def _invite(settings: Settings, port: int) -> None:
    hosts = [] if settings.public_url else network_hosts(settings.interface)
    bases = [base_url(host, port) for host in hosts] or [settings.public_url]
    link, *others = (f"{base}?{urlencode({'token': settings.token})}" for base in bases)
    print(f"Others join at {link}")
    if hosts and is_loopback(hosts[0]):
        print("That works only on this computer. Others need --share, and a network.")
    elif sys.stdout.isatty():
        import segno

        segno.make_qr(link, error="L").terminal(border=2)
    for other in others:
        print(f"On another of this computer's networks: {other}")
