"""A shared server that kills itself just before it would rename a file into the folder named."""

import os
import signal
import sys
from pathlib import Path

from clusterdeck.web.running.listening import listen
from clusterdeck.web.shell import create_site


def die_before_renaming(event, arguments):
    if event == "os.rename" and Path(arguments[1]).match(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    server = listen(create_site()[0], "127.0.0.1", 0)
    sys.addaudithook(die_before_renaming)
    print(server.effective_port, flush=True)
    server.run()
