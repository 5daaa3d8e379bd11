import roman


def to_roman(n):
    return roman.toRoman(n)


def read_back(n, small):
    numeral = roman.toRoman(n)
    return roman.fromRoman(numeral.lower() if small else numeral)
