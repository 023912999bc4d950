"""Python imports this as it starts, which brings the rules to the QGIS programs that the tests run."""

import windows_rules  # noqa: F401
