"""What the end-to-end tests share. None of it uses the product's own code."""

import pytest

pytest.register_assert_rewrite("support.client", "support.description", "support.pool",
                               "support.traffic")
