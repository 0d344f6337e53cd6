import sys

from clusterdeck.cli import main

sys.exit(main())
