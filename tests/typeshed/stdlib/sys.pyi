platform: str
version_info: tuple[int, ...]
argv: list[str]
