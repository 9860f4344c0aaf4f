def stock(item: str) -> int:
    return len(item) / 2
