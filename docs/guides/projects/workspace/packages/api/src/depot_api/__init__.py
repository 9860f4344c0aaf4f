from depot_core import stock


def in_stock(item: str) -> bool:
    return stock(item) > 0
