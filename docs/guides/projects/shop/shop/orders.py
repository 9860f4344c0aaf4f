class Order:
    def __init__(self, goods: int) -> None:
        self.amounts = {"goods": goods}

    def add_tax(self, rate: float) -> None:
        self.amounts["tax"] = self.amounts["goods"] * rate

    def add_shipping(self, kilos: float) -> None:
        self.amounts["shipping"] = 4.5 * kilos
