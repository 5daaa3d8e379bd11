"""What to tell someone who installed PureCore without an extra that a job needs."""


def needs_extra(job: str, extra: str) -> str:
    return f'{job} needs the `{extra}` extra. In PureCore\'s folder, run `pip install ".[{extra}]"`.'
