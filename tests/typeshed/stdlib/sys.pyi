platform: str
version_info: tuple[int, ...]
