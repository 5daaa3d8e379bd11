from datetime import date

import jdcal

MJD_ZERO = 2400000.5


def from_gregorian(on_day):
    return sum(jdcal.gcal2jd(on_day.year, on_day.month, on_day.day)) - MJD_ZERO


def to_gregorian(mjd, quarters):
    *day, fraction = jdcal.jd2gcal(MJD_ZERO, mjd + quarters / 4)
    return date(*day), fraction


def from_julian(y, m, d):
    return sum(jdcal.jcal2jd(y, m, d)) - MJD_ZERO
