"""`python -m dsh_guard`, and the file that the bridge runs by its path."""

import sys
from pathlib import Path

if not __package__:
    sys.path.insert(0, str(Path(__file__).absolute().parent.parent))

if sys.argv[1:] == ["sidecar"]:  # skips the CLI's imports
    from dsh_guard.sidecar import process

    process.main()
else:
    from dsh_guard import cli

    sys.exit(cli.main())
