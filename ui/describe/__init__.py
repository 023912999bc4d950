"""The dialog "Describe my records", which makes format files from a look at the first rows."""

from .dialog import DescribeDialog

__all__ = ["DescribeDialog"]
