from datetime import date

BEDS = {"single": 1, "double": 3, "suite": 6}
EXTRAS = ("breakfast", "parking", "spa")


def need(condition):
    if not condition:
        raise ValueError("invalid booking")


def reserve(arrives, leaves, adults, children, room, deposit, extras):
    need(isinstance(arrives, date) and date(2025, 1, 1) <= arrives <= date(2027, 12, 31))
    need(isinstance(leaves, date))
    need(type(adults) is int and adults >= 1)
    need(isinstance(children, list) and len(children) <= 4)
    for age in children:
        need(type(age) is int and 0 <= age < 18)
    need(isinstance(room, str) and room in BEDS)
    need(type(deposit) is int and 0 <= deposit <= 5000 and deposit % 50 == 0)
    need(isinstance(extras, list) and all(extra in EXTRAS for extra in extras))
    need(len(set(extras)) == len(extras))
    nights = (leaves - arrives).days
    need(0 < nights <= 28)
    need(adults + len(children) <= BEDS[room])
    if nights >= 7:
        need(deposit >= 200)
    infants = sum(1 for age in children if age < 2)
    return {"nights": nights, "guests": adults + len(children) - infants}
