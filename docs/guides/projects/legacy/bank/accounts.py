def interest(cents: int) -> int:
    return cents * 0.02


def owner(names: list[str]) -> str:
    return names or "nobody"
