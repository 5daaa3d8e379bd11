// Serves a module's exports to `purecore run --target "exec:node adapter.mjs MODULE"`.
// It speaks the protocol of specs/exec-protocol.md, and needs no package.
import { AsyncLocalStorage } from "node:async_hooks";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

// Standard output carries the replies, so whatever the module logs goes to standard error.
globalThis.console = new console.Console(process.stderr);

const observed = new AsyncLocalStorage();
const purecore = {
  get key() {
    return observed.getStore().key;
  },
  save: (entity, fields) => observed.getStore().saves.push({ entity, fields }),
  called: (name) => observed.getStore().calls.push(name),
  event: (name) => observed.getStore().events.push(name),
};
const target = await import(pathToFileURL(process.argv[2]));

function exported(...parts) {
  const camel = parts.join("_").replace(/[^\p{L}\p{N}]+(.?)/gu, (_, next) => next.toUpperCase());
  const names = [parts.join("_"), camel, camel[0].toLowerCase() + camel.slice(1)];
  return names.map((name) => target[name]).find((found) => typeof found === "function");
}

async function walk(Flow, request, reply) {
  const flow = new Flow(request.inputs, purecore);
  reply.states = [flow.state];
  try {
    for (const [place, event] of request.events.entries()) {
      try {
        await flow[event.name](event.arguments);
      } catch (error) {
        if (!(request.go_on && error instanceof RangeError)) throw error;
        reply.refused = [...(reply.refused ?? []), place];
      }
      reply.states.push(flow.state);
    }
  } finally {
    reply.state = flow.state;
  }
  return { ...flow };
}

async function answer(request) {
  const reply = { id: request.id };
  if (request.op === "start") return reply;
  const isCall = request.op === "call";
  const found = isCall ? exported(request.name) : exported(request.op, request.name);
  if (!found) return { ...reply, unknown: true };
  const effects = { saves: [], calls: [], events: [] };
  try {
    reply.result = await observed.run({ key: request.key, ...effects }, () =>
      request.events ? walk(found, request, reply) : found(...(request.arguments ?? [request.inputs]), purecore),
    );
  } catch (error) {
    // A RangeError refuses the call. It may name a `parameter` and a `code`.
    if (error instanceof RangeError) reply.rejected = { parameter: error.parameter, code: error.code, message: error.message };
    else reply.error = String(error);
    reply.traceback = error?.stack?.match(/^\s+at .*/gm)?.join("\n");
  }
  return isCall ? { ...reply, ...effects } : reply;
}

const spelt = (_, value) => (typeof value === "bigint" ? { $number: String(value) } : value);

createInterface({ input: process.stdin }).on("line", async (line) => {
  process.stdout.write(`${JSON.stringify(await answer(JSON.parse(line)), spelt)}\n`);
});
