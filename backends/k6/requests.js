// Requests. Whatever a value holds, it stays within its own part of one.

const SEPARATORS = { comma: ",", space: " ", pipe: "|" };
const FLAGS = {
  "X-PureCore-Test": "true",
  "X-PureCore-Ephemeral": "true",
  "X-PureCore-Persist-Payload": "false",
  "X-PureCore-Persist-Events": "false",
  Accept: "application/json, */*;q=0.5",
};

function jsonText(value) {
  const sort = sortOf(value);
  if (sort === "list") return `[${value.map(jsonText).join(",")}]`;
  if (sort === "record") return `{${Object.entries(value).map(([k, v]) => `${jsonText(k)}:${jsonText(v)}`).join(",")}}`;
  return sort === "number" && typeof value === "object" ? fromUnits(...unitsOf(value))[DIGITS] : JSON.stringify(value);
}

const asText = (value) => (typeof value === "string" ? value : jsonText(value));
const percent = (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
const escaped = (text) => encodeURIComponent(text).replace(/[!'()*]/g, percent);
const inCookie = (text) => text.replace(/[^\w.~!#$&'()*+/:<=>?@[\]^`{|}-]+/g, escaped);

// A list's items, or a record's names and values in turn.
function textsOf(value, style) {
  if (style === "json") return [jsonText(value)];
  const sort = sortOf(value);
  return (sort === "record" ? Object.entries(value).flat() : sort === "list" ? value : [value]).map(asText);
}

// Each name, with the texts that the style's separator joins.
function pairsOf({ name, value, style }) {
  const sort = sortOf(value);
  if (style === "deep" && (sort === "list" || sort === "record")) {
    return Object.entries(value).flatMap(([key, part]) => pairsOf({ name: `${name}[${key}]`, value: part, style }));
  }
  if (style === "json" || has(SEPARATORS, style)) return [[name, textsOf(value, style)]];
  const members = sort === "record" ? Object.entries(value) : [[name, value]];
  return members.flatMap(([key, part]) => (Array.isArray(part) ? part : [part]).map((item) => [key, [asText(item)]]));
}

function urlEncoded(given) {
  const separator = ({ style }) => (style === "space" || style === "pipe" ? escaped(SEPARATORS[style]) : ",");
  const pairs = (each) => pairsOf(each).map(([name, texts]) => `${escaped(name)}=${texts.map(escaped).join(separator(each))}`);
  return given.flatMap(pairs).join("&");
}

function multipart(given) {
  const parts = given.flatMap((each) =>
    pairsOf(each).map(([name, texts]) => {
      const quoted = name.replace(/["\r\n]/g, escaped);
      const file = `; filename="${quoted}"\r\nContent-Type: application/octet-stream`;
      const hasRecords = !each.style && Array.isArray(each.value) && each.value.some((item) => sortOf(item) === "record");
      const rest = each.style === "file" ? file : each.style === "json" || hasRecords ? "\r\nContent-Type: application/json" : "";
      return `Content-Disposition: form-data; name="${quoted}"${rest}\r\n\r\n${texts.join(SEPARATORS[each.style] || ",")}\r\n`;
    }),
  );
  // No part can hold a digest of itself.
  const boundary = hashes.sha256(parts.join(""), "hex").slice(0, 32);
  const body = `${parts.map((part) => `--${boundary}\r\n${part}`).join("")}--${boundary}--\r\n`;
  return [`multipart/form-data; boundary=${boundary}`, body];
}

function bodyOf(route, inputs, at) {
  if (route.body === "multipart") return multipart(at("form"));
  if (route.body === "form") return [route.content, urlEncoded(at("form"))];
  if (route.body === "fields") {
    return [route.content, jsonText(Object.fromEntries(Object.entries(inputs).filter(([k]) => !has(route.places, k))))];
  }
  const [whole] = at("body");
  return whole ? [route.content, (route.body === "json" ? jsonText : asText)(whole.value)] : [null, null];
}

function pathOf(route, inputs) {
  const segment = (name) => {
    const text = has(inputs, name) ? textsOf(inputs[name]).map(escaped).join(",") : "";
    // Left as they are, dots alone would lead to another route.
    return /^\.+$/.test(text) ? text.replace(/\./g, "%2E") : text;
  };
  return route.path.map((part, i) => (i % 2 ? segment(part) : part)).join("");
}

function newKey() {
  const digits = hashes.hexEncode(hashes.randomBytes(15));
  return digits.replace(/(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-8$4-");
}

// `passes` are the credentials, each with where it goes, its name and its text.
function requestFor(route, inputs, passes) {
  const at = (location) =>
    Object.entries(inputs)
      .filter(([name]) => has(route.places, name) && route.places[name][0] === location)
      .map(([name, value]) => ({ name, value, style: route.places[name][1] }))
      .filter(({ value, style }) => value !== null || location === "body" || style === "json");
  const headers = new Map();
  const set = (name, text) => headers.set(name.toLowerCase(), [name, text]);
  const addCookie = (crumb) => set("Cookie", headers.has("cookie") ? `${headers.get("cookie")[1]}; ${crumb}` : crumb);
  let path = pathOf(route, inputs);
  const addQuery = (query) => (path += query && (path.includes("?") ? "&" : "?") + query);

  // A credential fills only a place that the inputs leave. Null says that nothing is to be there.
  const placeOf = (location, name) => (location === "query" || location === "cookie" ? `${location} ${name}` : `header ${name.toLowerCase()}`);
  const declared = Object.entries(route.places).filter(([, [location]]) => ["header", "query", "cookie"].includes(location));
  const taken = new Set(
    declared.filter(([name]) => has(inputs, name)).flatMap(([name, [location, style]]) => {
      const isSpread = location === "query" && sortOf(inputs[name]) === "record";
      return (isSpread ? pairsOf({ name, value: inputs[name], style }) : [[name]]).map(([key]) => placeOf(location, key));
    }),
  );
  const offer = (name, text) => {
    const isCookies = name.toLowerCase() === "cookie";
    const isFree = (crumb) => !taken.has(placeOf("cookie", crumb.split("=")[0].trim()));
    const kept = isCookies ? text.split(";").filter(isFree).join(";").trim() : text;
    if (!taken.has(placeOf("header", name)) && (kept || !isCookies)) set(name, kept);
  };

  const [content, body] = bodyOf(route, inputs, at);
  Object.entries({ ...FLAGS, "Idempotency-Key": newKey() }).forEach(([name, text]) => set(name, text));
  declared.forEach(([name, [location]]) => location === "header" && headers.delete(name.toLowerCase()));
  if (content !== null) offer("Content-Type", content);
  passes.forEach(({ location, name, text }) => (location === "header" || location === "basic") && offer(name, text));
  addQuery(urlEncoded(at("query")));
  at("header").forEach(({ name, value, style }) => set(name, textsOf(value, style).join(",")));
  at("cookie").forEach(({ name, value, style }) => addCookie(`${name}=${textsOf(value, style).map(inCookie).join(",")}`));
  for (const { location, name, text } of passes.filter((each) => !taken.has(placeOf(each.location, each.name)))) {
    if (location === "query") addQuery(`${escaped(name)}=${escaped(text)}`);
    else if (location === "cookie" && !taken.has("header cookie")) addCookie(`${name}=${text}`);
  }
  return { path, headers: Object.fromEntries(headers.values()), body };
}
