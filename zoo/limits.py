"""The stated limits. Input past one is refused by name."""

TEXT_CHARACTERS = 200_000
CATEGORIES = 10_000
REQUEST_RECORDS = 1_000
REQUEST_BYTES = 8 * 2**20
