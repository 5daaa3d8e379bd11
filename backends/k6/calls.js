// Calls, with their fixtures and their clean-up

function explained(lead, work) {
  try {
    return work();
  } catch (error) {
    throw error instanceof Failure ? new Failure(`${lead}: ${error.message}`) : error;
  }
}

// A response as the artifact's result, in whichever of the usual shapes it came.
function resultOf(route, value) {
  const names = Object.keys(route.outputs);
  if (sortOf(value) === "record") {
    const wrapper = route.unwrap.find((key) => has(value, key));
    const respelt = Object.entries(route.outputs).filter(([, key]) => has(value, key));
    return wrapper ? value[wrapper] : { ...Object.fromEntries(respelt.map(([name, key]) => [name, value[key]])), ...value };
  }
  const values = value === null ? names.map(() => null) : names.length === 1 ? [value] : value;
  const isOutputs = names.length && Array.isArray(values) && values.length === names.length;
  return isOutputs ? Object.fromEntries(names.map((name, i) => [name, values[i]])) : value;
}

function bodyValue(route, text, media) {
  if (/(ndjson|jsonl|jsonlines|json-seq)$/.test(media)) {
    return text.split(text[0] === "\x1e" ? "\x1e" : "\n").filter((line) => line.trim()).map(parseJson);
  }
  return route.is_text && media && !/[/+]json$/.test(media) ? text : text ? parseJson(text) : null;
}

function exchange(name, inputs, passes) {
  const route = PLAN.routes[name];
  const { path, headers, body } = requestFor(route, inputs, passes);
  // No cookie is kept, and neither a tag nor an error shows the address, whose query may hold a secret.
  const settings = { jar: new http.CookieJar(), tags: { name }, throw: true, redirects: 0, timeout: TIMEOUT_SECONDS * 1000 };
  const began = Date.now();
  let response;
  try {
    response = http.request(route.method, TARGET + path, body, { headers, responseType: "text", ...settings });
  } catch (error) {
    return { status: null, fault: "the request failed or timed out", result: null, milliseconds: Date.now() - began };
  }
  const { status, timings } = response;
  const accepted = route.ok.length ? route.ok.includes(status) : status >= 200 && status < 300;
  const text = (response.body || "").replace(/^\ufeff/, "");
  const reply = { status, fault: accepted ? null : `the status is ${status}`, result: text || null };
  const media = (response.headers["Content-Type"] || "").split(";")[0].trim().toLowerCase();
  try {
    reply.result = bodyValue(route, text, media);
  } catch (error) {
    if (accepted && /json/.test(media)) reply.fault = "the body is not JSON";
  }
  const allowed = route.media[status] || route.media[`${Math.floor(status / 100)}XX`] || route.media.default;
  if (!reply.fault && allowed && (text || media) && status !== 204 && status !== 205 && !matches(allowed, media)) {
    reply.fault = `the media type is not one that a ${status} reply has`;
  }
  reply.tookEffect = accepted || status < 300;
  reply.result = reply.tookEffect ? resultOf(route, reply.result) : reply.result;
  return { ...reply, milliseconds: timings.blocked + timings.duration };
}

function judge(call, inputs, reply, tolerance) {
  const route = PLAN.routes[call.route];
  if (reply.status === null || (reply.fault && call.accepted !== false)) throw new Failure(reply.fault);
  if (!reply.fault && !fits(route.shape, reply.result)) throw new Failure("the result does not fit its type");
  const names = { status: reply.status, ...inputs, result: reply.result };
  for (const [title, tree] of [...(reply.fault ? [] : route.checks), ...(call.checks || [])]) {
    if (explained(`${title} has no value`, () => evaluate(tree, (name) => field(names, name), tolerance)) !== true) {
      throw new Failure(`${title} does not hold`);
    }
  }
}

// What one call of a test, or the run as a whole, has made and has to undo. `lasting` holds the run's fixtures.
class Scope {
  constructor(label, turn, lasting, cleanups = []) {
    Object.assign(this, { label, turn, fixtures: { ...lasting }, cleanups, undone: null });
  }

  value(tree, known = {}) {
    return evaluate(tree, (name) => (has(known, name) || !has(PLAN.fixtures, name) ? field(known, name) : this.fixture(name)));
  }

  fixture(name) {
    if (!has(this.fixtures, name)) {
      const { call, cleanup } = PLAN.fixtures[name];
      explained(`the fixture ${name} failed`, () => {
        const inputs = this.inputsOf(call, name);
        const reply = this.send(call, inputs, cleanup && ((result) => ({ call: cleanup, names: { [name]: result } })));
        judge(call, inputs, reply);
        this.fixtures = { ...this.fixtures, [name]: reply.result };
      });
    }
    return this.fixtures[name];
  }

  inputsOf(call, purpose, known = {}) {
    const computed = mapValues(call.computed, (tree) => this.value(tree, known));
    const absent = call.needed.find((name) => computed[name] === null);
    if (absent) throw new Failure(`${absent} comes from a fixture that lacks it`);
    const refresh = (inputs, recipe) => replaced(inputs, recipe.path, freshValue(recipe, `${this.label} ${purpose}`, this.turn));
    return call.fresh.reduce(refresh, { ...call.inputs, ...computed });
  }

  passes() {
    return PLAN.auth.map(({ in: location, name, prefix, values }) => {
      const parts = values.map((tree) => this.value(tree));
      if (parts.some((part) => ["null", "list", "record"].includes(sortOf(part)))) {
        throw new Failure(`the auth line for ${name} has no text to send`);
      }
      const text = parts.map(asText).join(":");
      return { location, name, text: location === "basic" ? `Basic ${encoding.b64encode(text)}` : prefix + text };
    });
  }

  send(call, inputs, cleanupFor) {
    const reply = exchange(call.route, inputs, call.anonymous ? [] : this.passes());
    const { cleanup } = PLAN.routes[call.route];
    if (reply.tookEffect && (cleanupFor || cleanup)) {
      this.cleanups.push(cleanupFor ? cleanupFor(reply.result) : { call: cleanup, names: { ...inputs, result: reply.result } });
    }
    return reply;
  }

  // Undoes each call that succeeded, the last first, and gives the reasons why any could not be.
  close() {
    const reasons = [];
    for (const { call, names } of this.cleanups.splice(0).reverse()) {
      try {
        const inputs = this.inputsOf(call, "cleanup", names);
        // What the test itself undid is not undone again.
        if (same(this.undone, [call.route, inputs])) continue;
        const reply = exchange(call.route, inputs, call.anonymous ? [] : this.passes());
        if (reply.fault && reply.status !== 404 && reply.status !== 410) throw new Failure(reply.fault);
      } catch (error) {
        reasons.push(`the clean-up ${call.route} failed: ${error.message}`);
      }
    }
    return reasons;
  }
}
