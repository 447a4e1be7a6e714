"""MATPOWER case files, read as data and never run."""


def is_a_case_file(name: str) -> bool:
    return name.lower().endswith(".m")
