"""Random edits to the bytes of a file."""

from hypothesis import strategies as st

NOISE = [
    b",",
    b";",
    b'"',
    b"\n",
    b"\r",
    b"\r\n",
    b"\t",
    b" ",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"'",
    b"-",
    b".0",
    b"E+9",
    b"99999999999",
    b"Z",
    b"@1/2",
]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(NOISE) | st.binary(max_size=3)),
    min_size=1,
    max_size=6,
)


def edited(content, changes):
    for where, removed, added in changes:
        at = int(where * len(content))
        content = content[:at] + added + content[at + removed :]
    return content
