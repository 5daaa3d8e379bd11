// Whether a result fits its type

function hasTaxpayerDigits(text, highestWeight) {
  const digits = [...text.replace(/\W/g, "")].map((each) => each.charCodeAt(0) - 48);
  const weighed = (body) => body.reverse().reduce((sum, digit, at) => sum + digit * (2 + (at % (highestWeight - 1))), 0);
  const isRight = (place) => digits[place] === ((11 - (weighed(digits.slice(0, place)) % 11)) % 11) % 10;
  return new Set(digits).size > 1 && isRight(digits.length - 2) && isRight(digits.length - 1);
}

const FORMAT_CHECKS = {
  email: (text) => text.lastIndexOf("@") <= 64 && text.length - text.lastIndexOf("@") <= 254,
  cpf: (text) => hasTaxpayerDigits(text, 11),
  cnpj: (text) => hasTaxpayerDigits(text, 9),
  iban: (text) =>
    wholeNumber([...(text.slice(4) + text.slice(0, 4))].map((each) => parseInt(each, 36)).join("")) % 97n === 1n &&
    !["00", "01", "99"].includes(text.slice(2, 4)),
  "credit-card": (text) =>
    [...text].reverse().reduce((sum, digit, at) => sum + (at % 2 ? ((digit * 2) % 10) + (digit > 4) : +digit), 0) % 10 === 0,
};

// In the order in which they are tried: each may rely on those before it.
const RULES = Object.entries({
  sort: (sort, value) => sort === sortOf(value),
  named: (name, value) => fits(PLAN.types[name], value),
  any: (shapes, value) => shapes.some((each) => fits(each, value)),
  one: (shapes, value) => shapes.filter((each) => fits(each, value)).length === 1,
  not: (shape, value) => !fits(shape, value),
  members: (members, value) => members.some((each) => same(each, value)),
  shortest: (size, value) => order(OPERATIONS.len(value), size) >= 0,
  longest: (size, value) => order(OPERATIONS.len(value), size) <= 0,
  pattern: matches,
  format: (shape, text) => fits(shape, text),
  check: (name, text) => FORMAT_CHECKS[name](text),
  min: (limit, value) => order(value, limit) >= 0,
  max: (limit, value) => order(value, limit) <= 0,
  above: (limit, value) => order(value, limit) > 0,
  below: (limit, value) => order(value, limit) < 0,
  step: (step, value) => (([units, unit]) => units % unit === 0n)(aligned(value, step)),
  item: (shape, value) => Object.values(value).every((each) => fits(shape, each)),
  unique: (_, items) => items.every((item, at) => !items.slice(0, at).some((other) => same(item, other))),
  required: (names, record) => names.every((name) => has(record, name)),
  fields: (shapes, record) => Object.keys(shapes).every((name) => !has(record, name) || fits(shapes[name], record[name])),
});

function fits(shape, value) {
  if (!RULES.every(([name, rule]) => !has(shape, name) || rule(shape[name], value))) return false;
  return !shape.others || Object.keys(value).every((key) => has(shape.fields, key) || fits(shape.others, value[key]));
}
