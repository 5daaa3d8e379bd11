"""The codes of what shows only when cases are made."""

from purecore.model.source.diagnostics import Code


class CaseCode(Code):
    CONTRADICTS_LOGIC = "W4301"
    CONTRADICTS_CONTRACT = "W4302"
    IMPOSSIBLE_STEPS = "E4303"
    SKIPS_NOTHING = "W4304"
    NO_VALUE_TO_GENERATE = "E4305"
