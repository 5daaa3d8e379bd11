import pytest

from tests.support import codes_of

SUITE = """
table Band(kg: Int) -> String {
  | kg   | result  |
  | < 5  | "light" |
  | >= 5 | "heavy" |
}
table Rules(band: String | Null, kg: Int) -> Int OPTION {
  | band    | kg   | result |
  | "light" | < 5  | 3      |
  | "heavy" | >= LEAST | 9  |
}
formula Fee(kg: Int) -> Int | Null {
  let fee = Rules(Band(kg), kg)
  result = if fee != null then fee * 2 else null
}
"""


@pytest.mark.parametrize(
    ("option", "least", "codes"), [("gaps=reached", 5, []), ("gaps=reached", 6, ["W4101"]), ("", 5, ["W4101"])]
)
def test_a_table_may_be_held_only_to_the_inputs_that_its_callers_give(option, least, codes):
    assert codes_of(SUITE.replace("OPTION", option).replace("LEAST", str(least))) == codes
