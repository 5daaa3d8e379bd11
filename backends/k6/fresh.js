// Fresh values. Each recipe numbers its values; calls take them in turn, from a start that the run's seed decides.

const RANGES = { "0-9": "0123456789", "a-z": "abcdefghijklmnopqrstuvwxyz", "A-Z": "ABCDEFGHIJKLMNOPQRSTUVWXYZ" };

function modulo11(body, highestWeight) {
  const weighted = [...body].reverse().map((each, i) => (each.charCodeAt(0) - 48) * (2 + (i % (highestWeight - 1))));
  return String(((11 - (weighted.reduce((a, b) => a + b) % 11)) % 11) % 10);
}

function withTwoCheckDigits(text, highestWeight) {
  const body = text.slice(0, -2).replace(/[^0-9A-Za-z]/g, "");
  const first = modulo11(body, highestWeight);
  return text.slice(0, -2) + first + modulo11(body + first, highestWeight);
}

const CHECK_DIGITS = {
  cpf: (text) => withTwoCheckDigits(text, 11),
  cnpj: (text) => withTwoCheckDigits(text, 9),
  iban(text) {
    const number = wholeNumber([...`${text.slice(4)}${text.slice(0, 2)}00`].map((each) => parseInt(each, 36)).join(""));
    return text.slice(0, 2) + String(98n - (number % 97n)).padStart(2, "0") + text.slice(4);
  },
  "credit-card"(text) {
    const doubled = [...text.slice(0, -1)].reverse().map((each, i) => Number(each) * (i % 2 ? 1 : 2));
    return text.slice(0, -1) + ((10 - (doubled.reduce((sum, each) => sum + (each > 9 ? each - 9 : each), 0) % 10)) % 10);
  },
};

function freshValue(recipe, label, turn) {
  // Lists of choices share their start, since their values go together.
  const start = hashes.sha256(JSON.stringify(recipe.choices ? [label] : [label, ...recipe.path]), "hex");
  let number = BigInt(`0x${start}`) + BigInt(turn);
  if (recipe.choices) return recipe.choices[Number(number % BigInt(recipe.choices.length))];
  if (recipe.alphabets) {
    const characters = [...recipe.like];
    recipe.alphabets.split(" ").forEach((abridged, i) => {
      const alphabet = abridged.replace(/.-./g, (range) => RANGES[range]);
      characters[recipe.places[i]] = alphabet[Number(number % BigInt(alphabet.length))];
      number /= BigInt(alphabet.length);
    });
    return recipe.check ? CHECK_DIGITS[recipe.check](characters.join("")) : characters.join("");
  }
  const units = BigInt(recipe.first) + BigInt(recipe.step) * (number % BigInt(recipe.size));
  if (!recipe.moment) return fromUnits(units, recipe.decimals);
  const moment = new Date(Number(units) * 1000).toISOString();
  return recipe.moment === "date" ? moment.slice(0, 10) : `${moment.slice(0, 19)}Z`;
}

function replaced(whole, [key, ...rest], value) {
  const part = rest.length ? replaced(whole[key], rest, value) : value;
  return Array.isArray(whole) ? whole.map((item, i) => (i === key ? part : item)) : { ...whole, [key]: part };
}
