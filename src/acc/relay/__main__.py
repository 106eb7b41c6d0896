"""Usage: python -I -S __main__.py outside DESK PORT...
       python -I -S __main__.py inside DESK HOST_NETWORK PORT...

Run by its path, it does without the start-up time of `site`.
"""

import os
import sys

if __name__ == "__main__":
    sys.path.append(os.path.normpath(f"{__file__}/../../.."))
    from acc.relay import inside, outside

    match sys.argv[1:]:
        case ["inside", desk, host_network, *ports]:
            inside.start(desk, host_network, ports)
        case ["outside", desk, *ports]:
            outside.serve(desk, ports)
        case _:
            sys.exit(__doc__)
