from shop.orders import Order


def redeem(order: Order, code: str) -> None:
    order.amounts["coupon"] = -int(code[4:]) / 100
