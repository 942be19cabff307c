// Every link and form works without this file. It adds keys, and spares the page a reload.
"use strict";

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const sheet = one("#sheet");
let current = null;
let lastDecided = null;
let toastTimer;
let busy = false;
const typedAhead = [];

function tell(text, seconds = 2.5) {
  one("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (one("#toast").textContent = ""), seconds * 1000);
}

async function load(address, options) {
  try {
    const response = await fetch(address, options);
    const text = await response.text();
    const page = new DOMParser().parseFromString(text, "text/html");
    const error = one("#error", page)?.textContent ?? (one("main", page) ? null : text.slice(0, 200));
    return { page, error, ok: response.ok, address: response.url };
  } catch {
    return { error: "Dreamwell does not answer. Has it been stopped?" };
  }
}

// Replaces only what the server has changed, so that an edit in progress elsewhere survives.
const served = new Map(all("[data-live]").map((part) => [part.id, part.innerHTML]));
function update(page) {
  for (const part of all("[data-live]", page)) {
    if (served.get(part.id) === part.innerHTML) continue;
    served.set(part.id, part.innerHTML);
    document.getElementById(part.id)?.replaceWith(document.importNode(part, true));
  }
}

function select(change, { move = true } = {}) {
  if (!change) return;
  current?.classList.remove("current");
  current = change;
  change.classList.add("current");
  if (!move) return;
  change.focus({ preventScroll: true });
  const box = change.getBoundingClientRect();
  if (box.top < 0 || box.bottom > innerHeight - 60) change.scrollIntoView();
}

function isSeen(change) {
  const box = change?.getBoundingClientRect();
  return Boolean(box) && box.bottom > 60 && box.top < innerHeight - 100;
}

function step(by) {
  const changes = all(".change");
  const next = changes[changes.indexOf(current) + by];
  if (next) select(next);
  else one(`.pages [rel=${by > 0 ? "next" : "prev"}]`)?.click();
}

async function decide(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const number = body.get("change");
  busy = true;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => tell("Working…", 600), 500);
  const { page, error, ok } = await load(form.getAttribute("action"), { method: "POST", body });
  busy = false;
  if (error || !ok) typedAhead.length = 0;
  if (error) return tell(error, 8);
  update(page);
  const done = { accept: "Accepted", reject: "Rejected", undo: "Undid" }[button.value];
  const notices = one("#notices").textContent.trim();
  const report = ok ? `${done} ${number ? `change ${number}` : "all"}.` : "";
  tell(`${report} ${notices}`.trim(), notices ? 8 : 2.5);
  const changes = all(".change");
  const decided = document.getElementById(number ? `change-${number}` : current?.id);
  const movesOn = ok && number && button.value !== "undo";
  if (movesOn) lastDecided = decided.id;
  select((movesOn && changes.slice(changes.indexOf(decided)).find((each) => each.matches(".open"))) || decided);
  if (!ok) one(".edit[open] textarea", decided)?.focus();
  while (typedAhead.length && !busy) keys[typedAhead.shift()]();
}

async function openSheet(link) {
  const { page, error } = await load(link.href);
  if (error) return tell(error, 8);
  const body = one("#sheet-body");
  body.replaceChildren(one("#source", page));
  if (!sheet.open) sheet.showModal();
  body.focus();
  body.scrollTop = link.rel === "prev" ? body.scrollHeight : 0;
  if (!link.rel) one("#cited", body)?.scrollIntoView();
}

const press = (key, change = current) => change && one(`[data-key=${key}]`, change)?.click();
const keys = {
  j: () => step(1),
  k: () => step(-1),
  a: () => isSeen(current) && press("a"),
  r: () => isSeen(current) && press("r"),
  e: () => {
    const editor = current && one(".edit", current);
    if (!editor) return;
    editor.open = true;
    one("textarea", editor).focus();
  },
  // A decision moves on to the next change, so on an open one this takes back the last decision.
  u: () => press("u", current?.matches(".open") ? document.getElementById(lastDecided) : current),
  o: () => {
    const quote = current && one(".quote", current);
    if (quote) openSheet(quote);
  },
  "/": () => one("#search")?.select(),
};

document.addEventListener("keydown", (event) => {
  const editor = event.target.closest(".edit[open]");
  if (event.key === "Escape" && !sheet.open) one(".claim[open]")?.removeAttribute("open");
  if (editor && event.key === "Escape") {
    editor.open = false;
    return select(editor.closest(".change"));
  }
  if (editor && event.key === "Enter" && (event.ctrlKey || event.metaKey)) return one("button", editor).click();
  if (event.ctrlKey || event.metaKey || event.altKey || sheet.open) return;
  if (event.target.matches("input, textarea") || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  // A key that is held down must not decide on changes that nobody has seen.
  if (event.repeat && !"jk".includes(event.key)) return;
  if (busy) typedAhead.push(event.key);
  else keys[event.key]();
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-decide]")) return;
  event.preventDefault();
  if (!busy) decide(event.target, event.submitter);
});

document.addEventListener("click", (event) => {
  // The second half of a double click would land on whatever has moved under the pointer.
  if (event.detail > 1 && event.target.closest("[data-decide] button")) return event.preventDefault();
  const link = event.target.closest("a[data-sheet]");
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (link && isPlain && !link.closest("main #source")) {
    event.preventDefault();
    openSheet(link);
  } else if (event.target === sheet) sheet.close();
  else if (!sheet.open && !event.target.closest(".claim, .standing")) one(".claim[open]")?.removeAttribute("open");
});

document.addEventListener("focusin", (event) => select(event.target.closest(".change"), { move: false }));

// The keys act on a change that is in view, also after scrolling.
document.addEventListener("scroll", () => {
  if (current && !isSeen(current)) select(all(".change").find(isSeen), { move: false });
});

async function follow() {
  const { page, error, address } = await load(location.href);
  if (error) tell(error, 2);
  else if (document.getElementById(one("[data-poll]", page)?.id)) update(page);
  else return location.replace(address);
  setTimeout(follow, 1000);
}

function traceLinks(map) {
  const nodes = all(".node", map);
  const edges = all("[data-ends]", map).map((edge) => [edge, edge.dataset.ends.split(" ").map((at) => nodes[at])]);
  const trace = (node) => {
    for (const each of all(".near", map)) each.classList.remove("near");
    map.classList.toggle("tracing", Boolean(node));
    node?.classList.add("near");
    for (const [edge, ends] of edges) {
      if (ends.includes(node)) for (const each of [edge, ...ends]) each.classList.add("near");
    }
    one("#map-caption").textContent = node?.dataset.caption ?? "";
  };
  for (const type of ["pointerover", "focusin"]) {
    document.addEventListener(type, (event) => trace(event.target.closest(".node")));
  }
}

function arrive() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.matches(".claim")) target.open = true;
  select(target?.closest(".change") ?? current ?? one(".change.open") ?? one(".change"), { move: false });
}

addEventListener("hashchange", arrive);
arrive();
const shelved = one(".shelf [aria-current]");
if (shelved) one(".shelf").scrollTop = shelved.offsetTop - innerHeight / 2;
if (one("[data-poll]")) setTimeout(follow, 1000);
if (one("#map")) traceLinks(one("#map"));
