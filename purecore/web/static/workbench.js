// Conveniences only: every page works without this file.

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

// The cookie holds the token by now, so it need not stay in the address bar or the history.
const here = new URL(location);
if (here.searchParams.has("token")) {
  here.searchParams.delete("token");
  history.replaceState(null, "", here);
}

let lastAsked = 0;

// Fetches a page and takes over its live parts, leaving the focus and the scroll where they are.
async function refresh(address) {
  const asked = ++lastAsked;
  const response = await fetch(address);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (asked !== lastAsked) return;
  if (!response.ok) return location.assign(address);
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (!next || next.isEqualNode(part)) continue;
    const focused = part.contains(document.activeElement) && document.activeElement.getAttribute("href");
    part.replaceChildren(...next.childNodes);
    if (focused) part.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus();
  }
}

async function followRun() {
  while (document.querySelector("[data-running]")) {
    await new Promise((resume) => setTimeout(resume, 400));
    await refresh(location.href);
  }
}

function switchTheme() {
  const now = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  localStorage.theme = root.dataset.theme = now === "dark" ? "light" : "dark";
}

let pause;
addEventListener("input", ({ target }) => {
  if (target.type !== "search") return;
  clearTimeout(pause);
  pause = setTimeout(() => {
    const address = `${location.pathname}?${new URLSearchParams(new FormData(target.form))}`;
    history.replaceState(null, "", address);
    refresh(address);
  }, 120);
});

// A value that is switched to a literal starts from what its control holds.
addEventListener("change", ({ target }) => {
  if (!target.matches(".raw:checked")) return;
  const field = target.closest(".field");
  const own = field.querySelector(":scope > .own:is(input, select)");
  const isText = ["text", "password"].includes(own?.type);
  if (own?.value) field.querySelector(":scope > .literal").value = isText ? JSON.stringify(own.value) : own.value;
});

addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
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
  followRun();
});
