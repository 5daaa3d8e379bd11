// Values and expressions

// Its message names a cause, and holds no value that was sent or received.
class Failure extends Error {}

const has = (record, key) => Object.prototype.hasOwnProperty.call(record, key);
const field = (record, key) => (has(record, key) ? record[key] : null);
const mapValues = (record, change) => Object.fromEntries(Object.entries(record).map(([k, v]) => [k, change(v, k)]));

function sortOf(value) {
  if (value === null) return "null";
  if (typeof value !== "object") return typeof value;
  return Array.isArray(value) ? "list" : has(value, DIGITS) ? "number" : "record";
}

function parseJson(text) {
  const value = JSON.parse(text);
  if (!/[\d.]{16}|0\.0{6}|\d[eE][-+]?\d+\s*([,\]}]|$)/.test(text)) return value;
  const keep = (token) => (token[0] === '"' || !/.{16}|0\.0{6}|[eE]/.test(token) ? token : JSON.stringify(exact(token)));
  return JSON.parse(text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, keep));
}

// k6 would read a leading zero as the mark of an octal number.
const wholeNumber = (digits) => BigInt(digits.replace(/^(-?)0+(?=\d)/, "$1"));

// A number as a whole number of units, and the number of places that a unit stands for.
function unitsOf(number) {
  if (sortOf(number) !== "number") throw new Failure("a number is needed");
  const text = typeof number === "number" ? String(number) : number[DIGITS];
  const [, whole, fraction = "", exponent = "0"] = /^(-?\d+)(?:\.(\d+))?(?:[eE]([-+]?\d+))?$/.exec(text);
  const places = fraction.length - Number(exponent);
  if (Math.abs(places) > 4000) throw new Failure("a number has too many digits");
  return [wholeNumber(whole + fraction + "0".repeat(Math.max(-places, 0))), Math.max(places, 0)];
}

function fromUnits(units, places) {
  const digits = String(units < 0n ? -units : units).padStart(places + 1, "0");
  const point = digits.length - places;
  const fraction = digits.slice(point).replace(/0+$/, "");
  return exact((units < 0n ? "-" : "") + digits.slice(0, point) + (fraction && `.${fraction}`));
}

function aligned(left, right) {
  const [[a, m], [b, n]] = [unitsOf(left), unitsOf(right)];
  const places = Math.max(m, n);
  return [a * 10n ** BigInt(places - m), b * 10n ** BigInt(places - n), places];
}

function arithmetic(operator, left, right) {
  if (operator === "+" && typeof left === "string" && typeof right === "string") return left + right;
  if (operator === "+" && Array.isArray(left)) return [...left, ...need("list", right)];
  const [a, b, places] = aligned(left, right);
  return operator === "*" ? fromUnits(a * b, 2 * places) : fromUnits(operator === "+" ? a + b : a - b, places);
}

const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

// Date.parse keeps only milliseconds.
function microseconds(instant) {
  const fraction = INSTANT.exec(instant)[1] || "";
  return BigInt(Date.parse(instant.replace(fraction, ""))) * 1000n + wholeNumber(fraction.slice(1, 7).padEnd(6, "0"));
}

// Below, at or above zero. Two texts that are both instants are compared as such.
function order(left, right) {
  let [a, b] = typeof left === "string" && typeof right === "string" ? [left, right] : aligned(left, right);
  if (typeof a === "string" && INSTANT.test(a) && INSTANT.test(b)) [a, b] = [a, b].map(microseconds);
  return a < b ? -1 : a > b ? 1 : 0;
}

// A field that is absent agrees with null.
function same(left, right, tolerance) {
  const sort = sortOf(left);
  if (left === right || sort !== sortOf(right)) return left === right;
  if (sort === "list") return left.length === right.length && left.every((item, i) => same(item, right[i], tolerance));
  if (sort === "record") {
    return Object.keys({ ...left, ...right }).every((key) => same(field(left, key), field(right, key), tolerance));
  }
  if (sort === "number" && tolerance) {
    return [arithmetic("-", left, right), arithmetic("-", right, left)].every((gap) => order(gap, tolerance) <= 0);
  }
  return sort !== "boolean" && order(left, right) === 0;
}

function need(sort, value) {
  if (sortOf(value) !== sort) throw new Failure(`a ${sort} is needed`);
  return value;
}

const keyText = (key) => (typeof key === "string" ? key : asText(need("number", key)));

function itemAt(whole, key) {
  if (typeof key === "string" || sortOf(whole) === "record") return field(need("record", whole), keyText(key));
  const item = (typeof whole === "string" ? [...whole] : need("list", whole))[Number(asText(key))];
  if (item === undefined) throw new Failure("a list is too short");
  return item;
}

function isIn(part, whole) {
  if (sortOf(whole) === "list") return whole.some((item) => same(item, part));
  return sortOf(whole) === "record" ? has(whole, keyText(part)) : need("string", whole).includes(need("string", part));
}

const patterns = new Map();

function matches(pattern, text) {
  if (!patterns.has(pattern)) patterns.set(pattern, new RegExp(pattern, "u"));
  return patterns.get(pattern).test(text);
}

function extreme(side, values) {
  const items = values.length === 1 ? need("list", values[0]) : values;
  if (!items.length) throw new Failure("a list is empty");
  return items.reduce((best, other) => (order(other, best) === side ? other : best));
}

const OPERATIONS = {
  get: itemAt,
  in: isIn,
  list: (...items) => items,
  record: (...parts) => Object.fromEntries(parts.flatMap((key, i) => (i % 2 ? [] : [[key, parts[i + 1]]]))),
  not: (value) => !need("boolean", value),
  env: (name) => __ENV[name],
  len: (whole) => (typeof whole === "string" ? [...whole] : Object.keys(sortOf(whole) === "list" ? whole : need("record", whole))).length,
  starts_with: (text, start) => need("string", text).startsWith(start),
  ends_with: (text, end) => need("string", text).endsWith(end),
  matches: (text, pattern) => matches(pattern, need("string", text)),
  abs: (number) => (order(number, 0) < 0 ? arithmetic("-", 0, number) : number),
  min: (...values) => extreme(-1, values),
  max: (...values) => extreme(1, values),
  sum: (items) => need("list", items).reduce((total, each) => arithmetic("+", total, each), 0),
  count: (items) => need("list", items).length,
  any: (items) => need("list", items).some((each) => need("boolean", each)),
  all: (items) => need("list", items).every((each) => need("boolean", each)),
  "<": (left, right) => order(left, right) < 0,
  "<=": (left, right) => order(left, right) <= 0,
  ">": (left, right) => order(left, right) > 0,
  ">=": (left, right) => order(left, right) >= 0,
  "+": (left, right) => arithmetic("+", left, right),
  "-": (left, right) => arithmetic("-", left, right),
  "*": (left, right) => arithmetic("*", left, right),
};

function evaluate([operation, ...operands], read, tolerance) {
  const value = (tree) => evaluate(tree, read, tolerance);
  const holds = (tree) => need("boolean", value(tree));
  switch (operation) {
    case "value":
      return operands[0];
    case "name":
      return read(operands[0]);
    case "and":
      return operands.every(holds);
    case "or":
      return operands.some(holds);
    case "each": {
      const [variable, source, condition, element] = operands;
      const ofItem = (item, part) => evaluate(part, (name) => (name === variable ? item : read(name)), tolerance);
      return need("list", value(source)).flatMap((item) => (ofItem(item, condition) === true ? [ofItem(item, element)] : []));
    }
    case "if":
      return value(holds(operands[0]) ? operands[1] : operands[2]);
    case "==":
    case "!=":
      return same(value(operands[0]), value(operands[1]), tolerance) === (operation === "==");
    default:
      return OPERATIONS[operation](...operands.map(value));
  }
}
