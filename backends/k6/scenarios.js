// Scenarios and thresholds

const TARGET = (__ENV.PURECORE_TARGET || "").replace(/\/+$/, "");
// k6 has no scenario shorter than this.
const SHORTEST_MS = 1000;
// k6 starts no call once a scenario's time is up, even one that was due a moment before.
const SPARE_MS = 500;
const MOST_IN_FLIGHT = 1000;

const calls = new Counter("purecore_calls");
const answers = new Counter("purecore_answers");
const failures = new Counter("purecore_failures");
const failedCleanups = new Counter("purecore_failed_cleanups");
const unchecked = new Counter("purecore_unchecked");
const latency = new Trend("purecore_latency", true);
// k6's own percentiles lie between two samples, so they can be below the limit when too many calls are above it.
const tooSlow = new Rate("purecore_over_p95_ms");
const lag = new Trend("purecore_last_reply_lag", true);

const float = (number) => Number(asText(number));
const gapMs = (test) => 1000 / float(test.rate);
const plannedMs = (test) => (test.kind === "stress" ? test.duration_ms : Math.ceil(test.repetitions * gapMs(test)));

function executorOf(test) {
  const duration = `${Math.max(plannedMs(test) + (test.kind === "load" ? SPARE_MS : 0), SHORTEST_MS)}ms`;
  if (test.kind === "stress") return { executor: "constant-vus", vus: test.workers, duration };
  const needed = Math.min(test.repetitions, Math.ceil(float(test.rate) * TIMEOUT_SECONDS));
  const users = Math.min(needed + 1, MOST_IN_FLIGHT);
  const thousandths = Math.ceil(float(test.rate) * 1000);
  return { executor: "constant-arrival-rate", rate: thousandths, timeUnit: "1000s", duration, preAllocatedVUs: users };
}

function thresholdsOf(test) {
  const limits = {
    purecore_calls: [test.kind === "load" ? `count>=${test.repetitions}` : "count>0"],
    // k6 passes a rate of no samples.
    purecore_answers: ["count>0"],
    purecore_failures: [`count<=${test.max_failures || 0}`],
  };
  if (test.p95_ms) limits.purecore_over_p95_ms = ["rate<=0.05"];
  if (test.rate) limits.purecore_last_reply_lag = [`max<=${Math.ceil(plannedMs(test) / 9 + float(test.p95_ms || 1000))}`];
  return Object.entries(limits).map(([metric, rules]) => [`${metric}{scenario:${test.name}}`, rules]);
}

// Tests of a known length run in turn. Those that call as fast as they are answered start together after them.
function schedule() {
  const scenarios = {};
  let start = 0;
  for (const test of PLAN.tests.filter((each) => each.kind === "stress" || each.rate)) {
    scenarios[test.name] = { ...executorOf(test), startTime: `${start}ms`, gracefulStop: "2m" };
    start += Math.max(plannedMs(test), SHORTEST_MS);
  }
  for (const test of PLAN.tests.filter((each) => !has(scenarios, each.name))) {
    const limits = { vus: 1, iterations: test.repetitions, maxDuration: "8760h" };
    scenarios[test.name] = { executor: "shared-iterations", ...limits, startTime: `${start}ms` };
  }
  return scenarios;
}

export const options = {
  scenarios: schedule(),
  // On a connection that it has used before, k6 sends a dropped request again and reports only the second.
  noConnectionReuse: true,
  // Each call has its own limit. k6's minute for all of them could end the fixtures with no clean-up.
  setupTimeout: "24h",
  teardownTimeout: "24h",
  thresholds: {
    ...Object.fromEntries(PLAN.tests.flatMap(thresholdsOf)),
    purecore_failed_cleanups: ["count==0"],
    purecore_unchecked: ["count==0"],
  },
};

// The summary lists each reason, with how often it arose.
function report(counter, reason) {
  counter.add(1);
  check(null, { [reason.replace(/::/g, ": :")]: false });
}

export function setup() {
  const unset = ["PURECORE_TARGET", ...PLAN.environment].filter((name) => !__ENV[name]);
  if (unset.length) execution.test.abort(`Set ${unset.join(", ")} in the environment. There is no default.`);
  if (!/^https?:\/\/[^/?#@]+(\/[^?#]*)?$/.test(TARGET)) {
    execution.test.abort("PURECORE_TARGET is http:// or https://, a host, and perhaps a port and a path.");
  }
  if (PLAN.tests.some(({ name }) => !has(execution.test.options.scenarios, name))) {
    execution.test.abort("The suite sets the load. Leave out k6's vus, duration, iterations and stages.");
  }
  for (const caveat of __ENV.PURECORE_ALLOW_UNCHECKED === "1" ? [] : PLAN.unchecked) {
    report(unchecked, `Unchecked: ${caveat} Set PURECORE_ALLOW_UNCHECKED=1 to pass without it.`);
  }
  const seed = __ENV.PURECORE_SEED || hashes.hexEncode(hashes.randomBytes(8));
  console.log(`Fresh values come from PURECORE_SEED=${seed}`);
  const scope = new Scope(seed, 0, {});
  try {
    Object.keys(PLAN.fixtures).forEach((name) => PLAN.fixtures[name].per === "run" && scope.fixture(name));
  } catch (error) {
    execution.test.abort([error.message, ...scope.close()].join("; "));
  }
  const lasting = Object.entries(scope.fixtures).filter(([name]) => PLAN.fixtures[name].per === "run");
  return encrypted({ seed, lasting: Object.fromEntries(lasting), cleanups: scope.cleanups });
}

// Each virtual user decrypts it once.
let shared = null;

export default function (data) {
  shared = shared || decrypted(data);
  const { seed, lasting } = shared;
  const { name, startTime, iterationInTest: turn } = execution.scenario;
  const test = PLAN.tests.find((each) => each.name === name);
  const elapsed = Date.now() - startTime;
  if (test.kind === "load" && turn >= test.repetitions) return;
  if (test.kind === "stress" && elapsed >= test.duration_ms && execution.vu.iterationInScenario > 0) {
    sleep(Math.max(SHORTEST_MS - elapsed, 10) / 1000);
    return;
  }
  // Latency counts from the planned start, so a generator that falls behind hides nothing.
  const late = test.rate ? Math.max(elapsed - turn * gapMs(test), 0) : 0;
  const call = test.cases[turn % test.cases.length];
  const scope = new Scope(`${seed} ${name}`, turn, lasting);
  try {
    const inputs = scope.inputsOf(call, "");
    const reply = scope.send(call, inputs);
    scope.undone = reply.fault ? null : [call.route, inputs];
    latency.add(late + reply.milliseconds);
    if (test.p95_ms) tooSlow.add(late + reply.milliseconds > float(test.p95_ms));
    if (reply.status !== null) answers.add(1);
    if (test.rate && turn === test.repetitions - 1) lag.add(late + reply.milliseconds);
    judge(call, inputs, reply, test.tolerance);
  } catch (error) {
    report(failures, `${name}: ${error.message}`);
  }
  scope.close().forEach((reason) => report(failedCleanups, reason));
  calls.add(1);
}

export function teardown(data) {
  const { seed, lasting, cleanups } = decrypted(data);
  new Scope(seed, 0, lasting, cleanups).close().forEach((reason) => report(failedCleanups, reason));
}

// k6 would write the encrypted fixtures to the file of --summary-export, from which a weak password could be guessed.
export function handleSummary(data) {
  delete data.setup_data;
}
