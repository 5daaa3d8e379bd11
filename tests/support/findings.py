from purecore.analysis.lints import find


def findings_in(program, *prefixes):
    """What the searches find, of the codes that start so. Arguments have tests of their own."""
    return [each for each in find(program) if each.code.startswith(prefixes) and each.code != "W4108"]
