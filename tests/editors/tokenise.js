// Reads a JSON list of texts, and prints each one's tokens as VS Code finds them: [line, text, innermost scope].
const fs = require("node:fs");
const path = require("node:path");
const { createRequire } = require("node:module");

const extension = path.join(__dirname, "../../editors/vscode");
const load = createRequire(path.join(extension, "package.json"));
const oniguruma = load("vscode-oniguruma");
const textmate = load("vscode-textmate");

function tokenise(grammar, text) {
  let state = textmate.INITIAL;
  return text.split("\n").flatMap((line, number) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map((token) => [number, line.slice(token.startIndex, token.endIndex), token.scopes.at(-1)]);
  });
}

async function main() {
  await oniguruma.loadWASM(fs.readFileSync(load.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => load("./pcore.tmLanguage.json"),
  });
  const grammar = await registry.loadGrammar("source.pcore");
  const texts = JSON.parse(fs.readFileSync(0, "utf8"));
  console.log(JSON.stringify(texts.map((text) => tokenise(grammar, text))));
}

main();
