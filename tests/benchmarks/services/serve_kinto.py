"""Kinto on loopback, in memory and with no plug-in, keeping access.log in the current folder: PORT."""

import sys

import kinto
import waitress

inner = kinto.main(
    {},
    **{
        "multiauth.policies": "basicauth",
        "kinto.userid_hmac_secret": "for-a-benchmark",
        "kinto.storage_backend": "kinto.core.storage.memory",
        "kinto.cache_backend": "kinto.core.cache.memory",
        "kinto.permission_backend": "kinto.core.permission.memory",
    },
)


def app(environ, start_response):
    def note(status, *rest):
        with open("access.log", "a") as log:  # noqa: PTH123
            print(environ["REQUEST_METHOD"], environ["REQUEST_URI"], status.split()[0], file=log)
        return start_response(status, *rest)

    return inner(environ, note)


waitress.serve(app, host="127.0.0.1", port=int(sys.argv[1]))
