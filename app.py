"""`python app.py [FILE]` starts the dashboard, and `app:server` is it for any WSGI server."""

import sys

if __name__ == "__main__":
    from clusterdeck.cli import main

    sys.exit(main(["serve", *sys.argv[1:]]))
else:
    from clusterdeck.web.shell import create_site

    server, _ = create_site()
