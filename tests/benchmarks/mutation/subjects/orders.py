from purecore import record_save


class Order:
    def __init__(self, cents):
        self.cents = cents
        self.state = "Placed"
        self.declines = 0
        self.resent = False

    def expect(self, *states):
        if self.state not in states:
            raise ValueError("not now")

    def refund(self, cents):
        record_save("refund", cents=cents)
        self.state = "Refunded"

    def pay(self, offered):
        self.expect("Placed")
        if offered < self.cents:
            raise ValueError("not enough")
        self.state = "Review" if self.cents > 50000 else "Paid"

    def decline(self):
        self.expect("Placed")
        self.declines += 1
        if self.declines > 2:
            self.state = "Cancelled"

    def approve(self):
        self.expect("Review")
        self.state = "Paid"

    def cancel(self):
        self.expect("Placed", "Review", "Paid")
        if self.state == "Placed":
            self.state = "Cancelled"
        else:
            self.refund(self.cents)

    def ship(self):
        self.expect("Paid")
        self.state = "Shipped"

    def deliver(self):
        self.expect("Shipped")
        self.state = "Delivered"

    def lose(self):
        self.expect("Shipped")
        if self.resent:
            self.refund(self.cents)
        else:
            self.resent = True
            self.state = "Paid"

    def send_back(self, days):
        self.expect("Delivered")
        if days > 30:
            raise ValueError("too late")
        fee = 500 if days > 14 else 0
        self.refund(max(self.cents - fee, 0))

    def close(self):
        self.expect("Delivered")
        self.state = "Closed"
