// Conveniences only: every page works without this file.

const PULSE_MS = 700;

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

// The cookie holds the token by now, so it need not stay in the address bar or the history.
const here = new URL(location);
if (here.searchParams.has("token")) {
  here.searchParams.delete("token");
  history.replaceState(null, "", here);
}

// Makes a node like another, touching only what differs, so that focus, scroll and typed text stay.
function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName || node.id !== fresh.id) return node.replaceWith(fresh);
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = fresh.nodeValue);
  if (node.matches("[aria-busy]")) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    value === null ? node.removeAttribute(name) : node.setAttribute(name, value);
  }
  const wanted = [...fresh.childNodes];
  let next = node.firstChild;
  for (const [at, child] of wanted.entries()) {
    // A part with an id is matched by it, so a notice that comes or goes above it does not disturb it.
    const twin = child.id && [...node.children].find((each) => each.id === child.id);
    while (twin && next && next !== twin) {
      const gone = next;
      next = next.nextSibling;
      gone.remove();
    }
    if (!next || (next !== twin && next.id && wanted.slice(at).some((each) => each.id === next.id))) {
      node.insertBefore(child, next);
      continue;
    }
    const old = next;
    next = next.nextSibling;
    update(old, child);
  }
  while (node.childNodes.length > wanted.length) node.lastChild.remove();
}

let lastAsked = 0;

async function refresh() {
  const asked = ++lastAsked;
  const fresh = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  if (asked !== lastAsked || !fresh.getElementById("main")) return;
  document.title = fresh.title;
  document.body.dataset.pulse = fresh.body.dataset.pulse ?? "unknown";
  for (const id of ["activity", "main"]) update(document.getElementById(id), fresh.getElementById(id));
  showWalk();
}

async function follow() {
  for (;;) {
    await new Promise((resume) => setTimeout(resume, PULSE_MS));
    if (document.hidden) continue;
    let isGone = true;
    try {
      const answer = await fetch("/pulse");
      isGone = answer.status === 401;
      const isStale = (await answer.text()) !== document.body.dataset.pulse || document.querySelector("[data-running]");
      // A case's form is never refreshed. Saving it merges.
      if (answer.ok && isStale && !document.getElementById("case-form")) await refresh();
    } catch {
      isGone = true;
    }
    document.getElementById("gone").hidden = !isGone;
  }
}

function switchTheme() {
  const now = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  localStorage.theme = root.dataset.theme = now === "dark" ? "light" : "dark";
}

// A large flow opens on the chosen walk: all of it if it fits, and else its first step.
function showWalk() {
  const canvas = document.querySelector(".canvas");
  if (!canvas || canvas.isPlaced) return;
  canvas.isPlaced = true;
  const first = canvas.querySelector(".label.first") ?? canvas.querySelector(".state.start");
  const boxes = [first, ...canvas.querySelectorAll(".label.walked, .state.visited")].map((each) => each.getBoundingClientRect());
  const view = canvas.getBoundingClientRect();
  for (const [scroll, low, high] of [["scrollLeft", "left", "right"], ["scrollTop", "top", "bottom"]]) {
    const [from, to] = [Math.min(...boxes.map((box) => box[low])), Math.max(...boxes.map((box) => box[high]))];
    const middle = to - from < view[high] - view[low] ? from + to : boxes[0][low] + boxes[0][high];
    canvas[scroll] += (middle - view[low] - view[high]) / 2;
  }
}

let searchPause, keepPause;

// The workbench keeps what is typed, so that leaving the form loses nothing.
function keepForm() {
  if (!keepPause) return;
  keepPause = clearTimeout(keepPause);
  const form = document.getElementById("case-form");
  const body = new URLSearchParams([...new FormData(form), ["action", "keep"]]);
  // A browser finishes only a small request after its page has gone.
  return fetch(form.getAttribute("action"), { method: "POST", body, keepalive: `${body}`.length < 60000 }).catch(() => {});
}

addEventListener("input", ({ target }) => {
  if (target.form?.getAttribute("id") === "case-form") {
    clearTimeout(keepPause);
    keepPause = setTimeout(keepForm, 150);
  } else if (target.type === "search") {
    clearTimeout(searchPause);
    searchPause = setTimeout(() => {
      history.replaceState(null, "", `${location.pathname}?${new URLSearchParams(new FormData(target.form))}`);
      refresh();
    }, 120);
  }
});

addEventListener("beforeunload", () => void keepForm());

// What a field holds, as a literal. It is empty if the field is.
function literalOf(field) {
  const own = field.querySelector(":scope > .own");
  if (!own) return "";
  if (!own.matches(".members")) return own.value && own.matches(".text, .secret") ? JSON.stringify(own.value) : own.value.trim();
  const members = [...own.children].flatMap((member) => {
    const isRaw = member.querySelector(":scope > .caption .raw:checked, :scope > .raw");
    const text = isRaw ? member.querySelector(":scope > .literal").value.trim() : literalOf(member);
    return text ? [`${JSON.stringify(member.dataset.name)}: ${text}`] : [];
  });
  return members.length ? `{${members.join(", ")}}` : "";
}

// A value that is switched to a literal starts from what its control holds.
addEventListener("change", ({ target }) => {
  if (!target.matches(".raw:checked")) return;
  const field = target.closest(".field");
  const text = literalOf(field);
  if (text) field.querySelector(":scope > .literal").value = text;
});

addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  // What was typed would be lost to the browser's error page.
  if (!document.getElementById("gone").hidden) return event.preventDefault();
  keepPause = clearTimeout(keepPause);
  event.submitter?.setAttribute("aria-busy", "true");
});

addEventListener("pageshow", () => {
  for (const button of document.querySelectorAll("[aria-busy]")) button.removeAttribute("aria-busy");
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search) {
    event.preventDefault();
    search.select();
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...document.querySelectorAll("th[scope=row] > a")];
    const now = rows.findIndex((link) => link.closest("tr").contains(document.activeElement));
    rows[now + (event.key === "j" ? 1 : -1)]?.focus();
  }
});

addEventListener("DOMContentLoaded", () => {
  const button = document.getElementById("theme");
  button.hidden = false;
  button.addEventListener("click", switchTheme);
  showWalk();
  if (document.body.dataset.pulse) follow();
});
