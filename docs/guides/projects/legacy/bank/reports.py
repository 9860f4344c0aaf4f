def heading(year: int) -> str:
    return "Report " + year


def average(amounts: list[int]) -> int:
    return sum(amounts) / len(amounts)
