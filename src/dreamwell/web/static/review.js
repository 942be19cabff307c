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

// Replaces only what the server has changed. A refusal stays with its change until that is decided.
const served = new Map(all("[data-live]").map((part) => [part.id, part.outerHTML]));
function update(page) {
  for (const part of all("[data-live]", page)) {
    const old = document.getElementById(part.id);
    if (!old || served.get(part.id) === part.outerHTML) continue;
    if (one(".problem", old) && !one(".problem", part) && old.dataset.decision === part.dataset.decision) continue;
    served.set(part.id, part.outerHTML);
    const fresh = document.importNode(part, true);
    const wasTyping = old.contains(document.activeElement) && document.activeElement.matches("textarea");
    old.replaceWith(fresh);
    if (old === current) select(fresh, { move: false });
    if (fresh.matches(".change")) showDraft(fresh);
    if (wasTyping) one(".edit[open] textarea", fresh)?.focus();
  }
}

// Drafts: the person's own wordings, by the number of the change. They last as long as the tab.
// Whatever accepts a change writes the draft if its editor is open, and the dream's words if it is not.

const draftsName = `drafts of ${one("#decisions")?.dataset.dream}`;
const drafts = JSON.parse(sessionStorage.getItem(draftsName) ?? "{}");
const squeezed = (text) => text.trim().replace(/\s+/g, " ");

function keepDraft(change) {
  const field = one(".edit textarea", change);
  if (field.closest("[hidden]")) return;
  const number = change.dataset.number;
  if (squeezed(field.value) === squeezed(field.dataset.proposed)) delete drafts[number];
  else drafts[number] = { text: field.value, isOpen: field.closest(".edit").open };
  sessionStorage.setItem(draftsName, JSON.stringify(drafts));
  labelDraft(change);
}

function showDraft(change) {
  const field = one(".edit textarea", change);
  const draft = drafts[change.dataset.number];
  if (!field || !draft || squeezed(draft.text) === squeezed(field.dataset.proposed)) return;
  const editor = field.closest(".edit");
  field.value = draft.text;
  editor.open = draft.isOpen;
  editor.hidden = !(draft.isOpen || change.matches(".open"));
  labelDraft(change);
}

function labelDraft(change) {
  const draft = drafts[change.dataset.number];
  one(".edit", change).classList.toggle("drafted", Boolean(draft));
  const accept = one("[data-key=a]", change);
  if (accept) accept.textContent = draft?.isOpen ? "Accept my wording" : "Accept";
}

function setEditor(change, isOpen) {
  const editor = one(".edit:not([hidden])", change);
  if (!editor) return;
  editor.open = isOpen;
  keepDraft(change);
  if (isOpen) one("textarea", editor).focus();
}

// The current change: the one that is marked, and that the keys act on.

function select(change, { move = true } = {}) {
  if (!change) return;
  current?.classList.remove("current");
  current = change;
  change.classList.add("current");
  if (!move) return;
  change.focus({ preventScroll: true });
  const box = change.getBoundingClientRect();
  if (box.top >= 0 && box.bottom <= viewBottom()) return;
  // The first of a group brings its heading along.
  (change.matches("header + *") ? change.parentElement : change).scrollIntoView();
}

const viewBottom = () => innerHeight - (one("#bar")?.offsetHeight ?? 0);

function isTitleInView(change) {
  const box = one("header", change).getBoundingClientRect();
  return box.top >= 0 && Math.min(box.bottom, box.top + 100) <= viewBottom();
}

function isBeingRead(change) {
  const box = change.getBoundingClientRect();
  const shown = Math.min(box.bottom, viewBottom()) - Math.max(box.top, 0);
  return shown >= Math.min(box.height, viewBottom()) / 2;
}

function step(by) {
  const changes = all(".change");
  const next = changes[changes.indexOf(current) + by];
  if (next) select(next);
  else one(`.pages [rel=${by > 0 ? "next" : "prev"}]`)?.click();
}

// Deciding

async function decide(button) {
  const asked = new URL(button.formAction).searchParams;
  const number = asked.get("change");
  const from = current;
  const body = new URLSearchParams({ action: button.value, seen: button.form.elements.seen.value });
  for (const editor of all(".edit")) keepDraft(editor.closest(".change"));
  for (const [drafted, draft] of Object.entries(drafts)) {
    const isAccepted = button.value === "accept" && (!number || number === drafted);
    if (isAccepted && draft.isOpen) body.set(`text-${drafted}`, draft.text);
  }
  if (button.value === "reject") setEditor(button.closest(".change"), false);

  busy = true;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => tell("Working…", 600), 500);
  const { page, error, ok } = await load(button.formAction, { method: "POST", body });
  busy = false;
  if (error || !ok) typedAhead.length = 0;
  if (error) return tell(error, 8);
  const hasMovedAway = current !== from;
  update(page);

  const done = { accept: "Accepted", reject: "Rejected", undo: "Undid" }[button.value];
  const what = number ? `change ${number}` : asked.has("group") ? "the group" : "all";
  const notices = all("#notices p").map((notice) => notice.textContent);
  tell([...(ok ? [`${done} ${what}.`] : []), ...notices].join(" "), notices.length ? 8 : 2.5);
  if (ok) lastDecided = number && button.value !== "undo" ? `change-${number}` : null;
  if (!hasMovedAway) moveOn(asked, ok && button.value !== "undo", ok);
  catchUp();
}

// A key that was typed during the wait decides only on a change that could be seen then.
function catchUp() {
  while (typedAhead.length && !busy) {
    const { key, seen } = typedAhead.shift();
    if ("anhr".includes(key) && !seen.includes(current.id)) refuseUnseen();
    else keys[key]();
  }
}

// After a decision: to the next open change, or to the one that needs another look.
function moveOn(asked, isSettled, ok) {
  const changes = all(".change");
  let decided = changes;
  if (asked.has("group")) decided = changes.filter((change) => change.dataset.group === asked.get("group"));
  if (asked.has("change")) decided = [document.getElementById(`change-${asked.get("change")}`)];
  if (!ok) {
    select(decided.find((change) => one(".problem", change)) ?? current);
    return one(".edit[open] textarea", current)?.focus();
  }
  const next = isSettled && changes.slice(changes.indexOf(decided[0])).find((change) => change.matches(".open"));
  select(next || (decided === changes ? current : decided.at(-1)));
}

// The sheet has an entry in the tab's history, so that Back closes it.

async function openSheet(address, direction) {
  const { page, error } = await load(address);
  if (error) return tell(error, 8);
  const body = one("#sheet-body");
  body.replaceChildren(one("#source", page));
  if (history.state?.sheet) history.replaceState({ sheet: address }, "");
  else history.pushState({ sheet: address }, "");
  if (!sheet.open) sheet.showModal();
  body.focus();
  body.scrollTop = direction === "prev" ? body.scrollHeight : 0;
  if (!direction) one("#cited", body)?.scrollIntoView();
}

function followHistory() {
  if (history.state?.sheet) openSheet(history.state.sheet);
  else sheet.close();
}

sheet.addEventListener("close", () => history.state?.sheet && history.back());
addEventListener("popstate", followHistory);

// Keys

// Nothing is done to a change that the person cannot see. The key shows it, and works the next time.
const inView = (act) => () => current && (isTitleInView(current) ? act() : refuseUnseen());

function refuseUnseen() {
  typedAhead.length = 0;
  select(current);
  tell(`Change ${current.dataset.number} was out of view, so nothing was done to it. Here it is.`, 4);
}

const press = (key, change = current) => change && one(`[data-key=${key}]`, change)?.click();
const keys = {
  j: () => step(1),
  k: () => step(-1),
  a: inView(() => press("a")),
  n: inView(() => press("n")),
  h: inView(() => press("h")),
  r: inView(() => press("r")),
  // A decision moves on to the next change, so on an open one this takes back the last decision.
  u: inView(() => press("u", current.matches(".open") ? document.getElementById(lastDecided) : current)),
  e: () => current && setEditor(current, true),
  o: () => {
    const quote = current && one("a.quote", current);
    if (quote) openSheet(quote.href);
  },
  "/": () => one("#search")?.select(),
};

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const editor = event.target.closest(".edit[open]");
  if (event.key === "Escape" && !sheet.open) one(".claim[open]")?.removeAttribute("open");
  if (editor && event.key === "Escape") {
    setEditor(editor.closest(".change"), false);
    return select(editor.closest(".change"));
  }
  if (editor && event.key === "Enter" && (event.ctrlKey || event.metaKey)) return one("button", editor)?.click();
  if (event.ctrlKey || event.metaKey || event.altKey || sheet.open) return;
  if (event.target.matches("input, textarea") || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  // A key that is held down must not decide on changes that nobody has seen.
  if (event.repeat && !"jk".includes(event.key)) return;
  if (!busy) return keys[event.key]();
  // What follows a key that opens something is meant for that, and is no command.
  if (["e", "o", "/"].includes(typedAhead.at(-1)?.key)) return;
  typedAhead.push({ key: event.key, seen: all(".change").filter(isTitleInView).map((change) => change.id) });
});

document.addEventListener("submit", (event) => {
  if (event.target.id !== "decisions") return;
  event.preventDefault();
  if (!busy) decide(event.submitter);
});

for (const type of ["input", "toggle"]) {
  const keep = (event) => event.target.closest(".edit") && keepDraft(event.target.closest(".change"));
  document.addEventListener(type, keep, { capture: true });
}

document.addEventListener("click", (event) => {
  // The second half of a double click would land on whatever has moved under the pointer.
  if (event.detail > 1 && event.target.closest("button[form=decisions]")) return event.preventDefault();
  const link = event.target.closest("a[data-sheet]");
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (link && isPlain && !link.closest("main #source")) {
    event.preventDefault();
    openSheet(link.href, link.rel);
  } else if (event.target === sheet) sheet.close();
  else if (!sheet.open && !event.target.closest(".claim, .standing")) one(".claim[open]")?.removeAttribute("open");
});

document.addEventListener("focusin", (event) => select(event.target.closest(".change"), { move: false }));

// The mark follows the reader down the page.
document.addEventListener("scroll", () => {
  if (current && !busy && !isBeingRead(current)) select(all(".change").find(isBeingRead), { move: false });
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
  const first = target?.matches(".group") ? (one(".change.open", target) ?? one(".change", target)) : null;
  select(first ?? target?.closest(".change") ?? current ?? one(".change.open") ?? one(".change"), { move: false });
}

addEventListener("hashchange", arrive);
arrive();
for (const change of all(".change")) showDraft(change);
if (history.state?.sheet) followHistory();
const shelved = one(".shelf [aria-current]");
if (shelved) one(".shelf").scrollTop = shelved.offsetTop - innerHeight / 2;
if (one("[data-poll]")) setTimeout(follow, 1000);
if (one("#map")) traceLinks(one("#map"));
