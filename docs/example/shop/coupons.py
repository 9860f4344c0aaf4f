"""New code, with two errors that the baseline does not have."""

from shop.prices import Discount


class Coupon(Discount):
    def apply(self, cents: int, code: str) -> int:
        return cents - int(code.removeprefix("SAVE"))
