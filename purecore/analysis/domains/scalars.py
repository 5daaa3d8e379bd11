"""The domain of each type that holds no others."""

from __future__ import annotations

from typing import Any, assert_never

from purecore.analysis.domains.base import ScalarDomain
from purecore.analysis.domains.dates import DateDomain, InstantDomain
from purecore.analysis.domains.enums import AnyDomain, ConstantsDomain, EnumDomain
from purecore.analysis.domains.numbers import DecimalDomain, IntDomain
from purecore.analysis.domains.strings.domain import StringDomain
from purecore.model import types as t


def scalar_domain(type: t.KnownScalar) -> ScalarDomain[Any]:
    match type:
        case t.StringType():
            return StringDomain(type)
        case t.IntType():
            return IntDomain(type)
        case t.DecimalType():
            return DecimalDomain(type)
        case t.DateType():
            return DateDomain(type)
        case t.DateTimeType():
            return InstantDomain(type)
        case t.EnumType():
            return EnumDomain(type)
        case t.BoolType() | t.NullType():
            return ConstantsDomain(type)
        case t.AnyType():
            return AnyDomain(type)
    assert_never(type)
