"""Sends one notification, which comes as JSON on standard input. The exit status says how it went.

It is a process of its own: Apprise is heavy, cannot be interrupted, and logs parts of URLs.
"""

import json
import sys

BAD_URL, SEVERAL_URLS, UNDELIVERED = 10, 11, 12

# Chat services read these as links and mentions even in plain text, so look-alikes stand in.
_INERT = str.maketrans("<>@", "\u2039\u203a\uff20")


def send(url: str, title: str, body: str, critical: bool) -> int:
    import apprise

    services = apprise.Apprise()
    if not services.add(url):
        return BAD_URL
    # A retry for one would repeat the message to the others.
    if len(services) > 1:
        return SEVERAL_URLS
    sent = services.notify(
        title=title.translate(_INERT),
        body=body.translate(_INERT),
        body_format=apprise.NotifyFormat.TEXT,
        notify_type=apprise.NotifyType.FAILURE if critical else apprise.NotifyType.INFO,
    )
    return 0 if sent else UNDELIVERED


if __name__ == "__main__":
    sys.exit(send(**json.load(sys.stdin)))
