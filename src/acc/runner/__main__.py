"""Usage: python -I -S __main__.py RUN_FOLDER IMPORT_FOLDER...

Being told where to import from saves the start-up time of `site`, and works however we were
installed and whatever HOME or PYTHONPATH the agent is given.
"""

import sys

if __name__ == "__main__":
    sys.path += sys.argv[2:]
    from acc.runner.run import main

    main(sys.argv[1])
