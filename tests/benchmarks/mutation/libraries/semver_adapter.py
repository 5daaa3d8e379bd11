import semver


def _text(v):
    pre = ".".join(str(i["n"]) if i["numeric"] else i["s"] for i in v["pre"])
    return f"{v['major']}.{v['minor']}.{v['patch']}" + (f"-{pre}" if pre else "")


def compare(a, b):
    return semver.Version.parse(_text(a)).compare(_text(b))
