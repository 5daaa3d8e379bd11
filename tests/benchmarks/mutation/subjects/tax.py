from decimal import ROUND_HALF_UP, Decimal

BANDS = ((125140, 45), (37700, 40), (0, 20))
DUTY = ((1500000, 12), (925000, 10), (250000, 5))


def allowance(income, blind):
    amount = 12570
    if income > 100000:
        amount = max(amount - (income - 100000) // 2, 0)
    return amount + 3070 if blind else amount


def income_tax(income, blind):
    left = income - allowance(income, blind)
    tax = Decimal(0)
    for start, percent in BANDS:
        if left > start:
            tax += (left - start) * percent / Decimal(100)
            left = start
    return tax.quantize(Decimal("0.01"), ROUND_HALF_UP)


def stamp_duty(price, first_home):
    bands = ((425000, 5),) if first_home and price <= 625000 else DUTY
    hundredths = 0
    for start, percent in bands:
        hundredths += max(price - start, 0) * percent
        price = min(price, start)
    return hundredths // 100


def late_penalty(due, filed):
    days = (filed - due).days
    if days < 1:
        return 0
    return 100 + 10 * min(max(days - 90, 0), 90)
