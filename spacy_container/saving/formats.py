"""The version check that every saved format goes through."""


def check_format(what: str, found: object, supported: int) -> None:
    """Refuse saved data whose format version this release cannot read."""
    if found != supported:
        raise ValueError(
            f"Cannot read {what}: it is in format {found!r}, and this release of spacy_container "
            f"reads format {supported}. If a later release saved it, upgrade spacy_container."
        )
