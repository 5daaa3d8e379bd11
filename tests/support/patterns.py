"""Random ECMAScript patterns over a small alphabet, so that short texts often match."""

from hypothesis import strategies as st

_ATOMS = ["a", "b", "1", ".", "[ab]", "[^a]", r"\d", r"\w", r"\W"]
_COUNTS = ["*", "+", "?", "{2}", "{0}", "{0,2}", "{1,3}", "{2,3}", "{2,}", "+?"]


def _compound(inner):
    return st.one_of(
        st.lists(inner, min_size=2, max_size=4).map("".join),
        st.builds("(?:{}|{})".format, inner, inner),
        st.builds("({}){}".format, inner, st.sampled_from(_COUNTS)),
        st.builds("(?{}{})".format, st.sampled_from(["=", "!", "<=", "<!"]), inner),
    )


_leaves = st.one_of(
    st.sampled_from([*_ATOMS, "^", "$", r"\b", r"\B", ""]),
    st.builds("{}{}".format, st.sampled_from(_ATOMS), st.sampled_from(_COUNTS)),
)
patterns = st.builds(
    "{}{}{}".format,
    st.sampled_from(["^", ""]),
    st.recursive(_leaves, _compound, max_leaves=8),
    st.sampled_from(["$", ""]),
)
