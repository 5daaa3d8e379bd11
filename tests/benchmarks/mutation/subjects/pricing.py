def subtotal(lines):
    total = 0
    for line in lines:
        free = line["quantity"] // 3 if line["on_sale"] else 0
        total += line["cents"] * (line["quantity"] - free)
    return total


def discount(tier, subtotal):
    if tier == "partner":
        return 20 if subtotal >= 100000 else 12
    if tier == "member" and subtotal >= 25000:
        return 10
    return 5 if subtotal >= 10000 else 0


def shipping(grams, abroad, subtotal):
    if abroad:
        steps = (max(grams - 2000, 0) + 499) // 500
        return 1900 + steps * 350
    if subtotal >= 7500 and grams <= 20000:
        return 0
    return 590 if grams <= 5000 else 1290


def total(subtotal, tier, coupon, taxed):
    reduced = subtotal - subtotal * discount(tier, subtotal) // 100
    net = max(reduced - coupon, 0)
    return {"net": net, "tax": (net * 19 + 50) // 100 if taxed else 0}
