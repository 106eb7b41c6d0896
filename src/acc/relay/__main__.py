"""Usage: python -I -S __main__.py outside DESK PORT...
       python -I -S __main__.py inside DESK HOST_NETWORK PORT...

Run by its path, it does without the start-up time of `site`.
"""

import os
import resource
import sys

if __name__ == "__main__":
    sys.path.append(os.path.normpath(f"{__file__}/../../.."))
    from acc.relay import inside, outside

    # Each connection takes three descriptors. macOS refuses more than this.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 10_240)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))
    match sys.argv[1:]:
        case ["inside", desk, host_network, *ports]:
            inside.start(desk, host_network, ports)
        case ["outside", desk, *ports]:
            outside.serve(desk, ports)
        case _:
            sys.exit(__doc__)
