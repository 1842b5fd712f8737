"""``python -m capvet``."""

import sys

from capvet.cli.main import main

sys.exit(main())
