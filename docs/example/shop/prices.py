"""Old code. Its errors are in the baseline."""


class Discount:
    def apply(self, cents: int) -> int:
        return cents * 0.9


def label(cents):
    return f"{cents / 100:.2f}"
