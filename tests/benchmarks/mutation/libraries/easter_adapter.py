from dateutil import easter as lib


def easter(y, method):
    return lib.easter(y, method)
