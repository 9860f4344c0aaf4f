import yaml

from shop.orders import Order


def as_yaml(order: Order) -> str:
    return yaml.dump(order.amounts)


def as_label(order):
    width = 40
    width = width / 2
    return str(sum(order.amounts.values())).rjust(int(width))
