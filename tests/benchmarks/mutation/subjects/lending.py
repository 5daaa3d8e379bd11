from purecore import record_save


def eligible(age, years, income, debts):
    failed = []
    if age < 18:
        failed.append("adult")
    if age + years > 75:
        failed.append("repaid_in_time")
    if income < 1200:
        failed.append("earning")
    if debts > income * 43 / 100:
        failed.append("affordable")
    return failed


def rate(score, secured):
    if score >= 760:
        return 390
    if score >= 680:
        return 450 if secured else 720
    if score >= 580:
        return 810 if secured else 1450
    return 2400


def notify(amount):
    return amount


def decide(amount, income, score, collateral):
    if score < 520:
        return {"status": "declined"}
    trusted = score >= 640 or collateral >= amount
    if trusted and amount <= 12 * income:
        record_save("loan", principal=amount, basis_points=rate(score, collateral >= amount * 4 / 5))
        notify(amount)
        return {"status": "approved"}
    return {"status": "referred" if amount - collateral <= 50000 else "declined"}
