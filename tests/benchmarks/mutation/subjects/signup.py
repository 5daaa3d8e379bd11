import re

USERNAME = re.compile(r"[a-z][a-z0-9_]*")
POSTCODE = re.compile(r"[0-9]{5}-[0-9]{3}")
PLANS = ("free", "team", "enterprise")


def check_text(value, shortest, longest):
    if not isinstance(value, str):
        raise ValueError("not text")
    if len(value) < shortest or len(value) > longest:
        raise ValueError("wrong length")


def check_whole(value, least, most):
    if not isinstance(value, int) or isinstance(value, bool):
        raise ValueError("not a whole number")
    if not least <= value <= most:
        raise ValueError("out of range")


def check_cpf(cpf):
    if not isinstance(cpf, str) or not re.fullmatch(r"[0-9]{11}", cpf) or len(set(cpf)) == 1:
        raise ValueError("not a CPF")
    for length in (9, 10):
        total = sum(int(digit) * (length + 1 - place) for place, digit in enumerate(cpf[:length]))
        rest = total % 11
        if int(cpf[length]) != (0 if rest < 2 else 11 - rest):
            raise ValueError("wrong check digit")


def register(username, password, age, cpf, plan, seats, addresses, **optional):
    check_text(username, 3, 20)
    if not USERNAME.fullmatch(username):
        raise ValueError("bad username")
    check_text(password, 12, 64)
    check_whole(age, 18, 120)
    check_cpf(cpf)
    check_whole(seats, 1, 500)
    if plan not in PLANS:
        raise ValueError("unknown plan")
    if "nickname" in optional:
        check_text(optional["nickname"], 2, 30)
    if not isinstance(addresses, list) or not 1 <= len(addresses) <= 3:
        raise ValueError("one to three addresses")
    for address in addresses:
        if not isinstance(address, dict):
            raise ValueError("not an address")
        check_text(address.get("street"), 1, 120)
        postcode = address.get("postcode")
        if not isinstance(postcode, str) or not POSTCODE.fullmatch(postcode):
            raise ValueError("bad postcode")
    if plan == "free" and seats != 1:
        raise ValueError("the free plan has one seat")
    if plan == "enterprise" and seats < 50:
        raise ValueError("the enterprise plan starts at 50 seats")
    return {"seats": seats, "trial": plan != "free"}
