// The cache in JavaScript, with as much of the exec protocol as a flow that holds data needs.
// Run it with `purecore run cache.pcore --target "exec:node cache.mjs"`.
import { createInterface } from "node:readline";

class Cache {
  items = new Map();

  constructor({ capacity }) {
    this.capacity = capacity;
  }

  put({ key, value }) {
    this.items.delete(key);
    if (this.items.size === this.capacity) this.items.delete(this.items.keys().next().value);
    this.items.set(key, value);
  }

  get({ key }) {
    if (this.items.has(key)) this.put({ key, value: this.items.get(key) });
    return this.items.get(key);
  }
}

const caches = new Map();

function answer({ op, name, inputs, objects, release = [] }) {
  release.forEach((scope) => caches.delete(scope));
  if (op === "start") return { result: { objects: true } };
  if (op !== "call") return { unknown: true };
  if (objects.on) return { result: caches.get(objects.scope)[name.split(".").pop()](inputs) };
  caches.set(objects.scope, new Cache(inputs));
  return {};
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  console.log(JSON.stringify({ id: request.id, ...answer(request) }));
});
