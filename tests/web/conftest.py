from contextlib import ExitStack

import pytest

from tests.support import write_files
from tests.support.workbench import SHOP, SHOP_CODE, serving


@pytest.fixture
def serve(tmp_path):
    """Serves a folder with the given files. Its history is its own."""
    with ExitStack() as stack:

        def start(files, **options):
            folder = write_files(tmp_path / "work", files)
            return stack.enter_context(serving(folder, tmp_path / "history.db", **options))

        yield start


@pytest.fixture
def shop(serve, tmp_path):
    return serve({"shop.pcore": SHOP, "shop.py": SHOP_CODE}, target=f"python:{tmp_path / 'work' / 'shop.py'}")
