// Every page works without this file. It adds voting in place, keyboard shortcuts and the live preview.

const SAID = { yes: "Marked relevant", no: "Marked not relevant", clear: "Vote taken back" };
const TYPING_PAUSE = 250;
const DOUBLE_CLICK = 2000;
const cast = []; // for undo: each vote's item, and the answer that it replaced
const editor = document.getElementById("editor");
const signedOut = document.getElementById("signed-out");
let queue = Promise.resolve();
let toastTimer, typingTimer, panelTimer;

function say(text) {
  const toast = document.getElementById("toast");
  toast.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), 4000);
}

class Failure extends Error {
  constructor(status) {
    super(status === 401 ? "You are signed out." : status ? "Reload the page to see why." : "Check your connection.");
    this.status = status;
  }
}

// One request at a time, so that answers cannot overtake each other.
function inTurn(work, failure) {
  queue = queue.then(work).catch((error) => say(`${failure} ${error.message}`));
}

async function request(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { "X-Fragment": "1" }, redirect: "error" }).catch(() => null);
  if (response && signedOut) signedOut.hidden = response.status !== 401;
  if (!response?.ok) throw new Failure(response?.status);
  return response.text();
}

// A form's token belongs to a session, and the reader may have signed in again since the page was opened.
async function renewFormTokens() {
  const token = await request(signedOut.dataset.session);
  for (const field of document.getElementsByName("form_token")) field.value = token;
}

async function post(form, fields) {
  const send = () => {
    const body = new URLSearchParams(new FormData(form));
    for (const [name, value] of Object.entries(fields)) body.set(name, value);
    return request(form.action, { method: "POST", body });
  };
  return send().catch((error) => (error.status === 403 && signedOut ? renewFormTokens().then(send) : Promise.reject(error)));
}

// A form leaves the page only once the session is known to hold, so that nothing typed is lost.
// It leaves once, too: the second half of a double click would find its work done, and report a failure.
let checking, checked, leftAt;
window.addEventListener("pageshow", () => (leftAt = -Infinity));
window.addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.defaultPrevented || !signedOut || !form.elements.form_token || checked === form) return;
  event.preventDefault();
  if (checking || performance.now() - leftAt < DOUBLE_CLICK) return;
  checking = true;
  try {
    await renewFormTokens();
    checked = form;
    leftAt = performance.now();
    form.requestSubmit(event.submitter?.isConnected ? event.submitter : undefined);
  } catch (error) {
    say(`Nothing was changed. ${error.message}`);
  }
  checking = checked = undefined;
});

function replace(region, html) {
  const focused = region.contains(document.activeElement) && document.activeElement.id;
  region.innerHTML = html;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function loadPanel(panel) {
  replace(panel, await request(panel.dataset.from));
}

// Voting

function showAnswer(item, answer) {
  const total = document.getElementById("size-votes");
  const change = (answer !== "clear") - (item.dataset.answer !== "clear");
  if (total) total.textContent = (Number(total.textContent.replaceAll(",", "")) + change).toLocaleString("en");
  item.dataset.answer = answer;
  const [yes, no, undo] = item.querySelectorAll(".votes button");
  yes.setAttribute("aria-pressed", answer === "yes");
  no.setAttribute("aria-pressed", answer === "no");
  if (answer === "clear" && document.activeElement === undo) item.focus();
  undo.hidden = answer === "clear";
}

function vote(elementId, answer, undoable = true) {
  inTurn(async () => {
    const item = document.getElementById(elementId);
    if (!item) return;
    const before = item.dataset.answer;
    const form = item.closest("form");
    const html = await post(form, { vote: `${item.dataset.item}:${answer}` });
    showAnswer(item, answer);
    if (form === editor) showPreview(html);
    if (undoable) cast.push([elementId, before]);
    say(`${SAID[answer]}.`);
    const panel = document.getElementById("learned");
    clearTimeout(panelTimer);
    if (panel) panelTimer = setTimeout(() => loadPanel(panel).catch(() => {}), 400);
  }, "The vote was not recorded.");
}

function undo() {
  queue.then(() => {
    if (!cast.length) return say("Nothing to undo.");
    const [elementId, before] = cast.pop();
    document.getElementById(elementId)?.focus();
    vote(elementId, before, false);
  });
}

document.addEventListener("submit", (event) => {
  if (event.submitter?.name === "vote") {
    event.preventDefault();
    vote(event.submitter.closest(".item").id, event.submitter.value.split(":")[1]);
  } else if (event.submitter?.name === "suggestion") {
    event.preventDefault();
    useSuggestion(event.submitter.value);
  } else if (event.submitter?.name === "open") {
    event.preventDefault();
    const open = event.submitter.value;
    inTurn(async () => showPreview(await post(editor, { open })), "The list could not be opened.");
  } else if (event.submitter?.name === "suggest") {
    event.preventDefault();
    loadOnClick(event.submitter, "suggestions", "Trying edits on your votes…", "The suggestions could not be loaded.");
  } else if (event.submitter?.name === "ask") {
    event.preventDefault();
    loadOnClick(event.submitter, "answers", "Asking the services…", "The services could not be asked.");
  }
});

// Copying and printing

async function copy(field) {
  field.select();
  // Browsers offer `clipboard` only over TLS and on loopback.
  const copied = await navigator.clipboard?.writeText(field.value).then(() => true, () => false);
  say(copied || document.execCommand("copy") ? "Copied." : "The address is selected. Copy it from there.");
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(document.getElementById(target.dataset.copy));
  if (target.matches("[data-print]")) print();
});

// Keyboard

function move(from, step) {
  const items = [...document.querySelectorAll(".item")];
  items[items.indexOf(from) + step]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  const item = event.target.closest(".item");
  const answer = (given) => {
    if (!item?.dataset.answer || event.repeat) return;
    vote(item.id, given);
    move(item, 1);
  };
  const keys = {
    j: () => move(item, 1),
    k: () => move(item, -1),
    y: () => answer("yes"),
    n: () => answer("no"),
    o: () => item?.querySelector(".title a")?.click(),
    u: undo,
  };
  if (keys[event.key] && document.querySelector(".item")) {
    event.preventDefault();
    keys[event.key]();
  }
});

// The editor

function showPreview(html) {
  const preview = document.getElementById("preview");
  replace(preview, html);
  const summary = preview.querySelector("[data-summary]");
  document.getElementById("preview-status").textContent = summary?.innerText ?? "";
}

function refreshPreview() {
  const preview = document.getElementById("preview");
  const query = editor.elements.query.value;
  inTurn(async () => {
    if (query !== editor.elements.query.value) return; // more has been typed, and its turn will come
    preview.setAttribute("aria-busy", true);
    showPreview(await post(editor, {}).finally(() => preview.removeAttribute("aria-busy")));
  }, "The preview could not be updated.");
}

function useSuggestion(suggestion) {
  const field = editor.elements.query;
  inTurn(async () => {
    const typed = field.value;
    const edited = await post(editor, { suggestion }).catch((error) => (error.status === 400 ? null : Promise.reject(error)));
    if (edited === null) return say("Mend the query first, and the suggestion can be added to it.");
    if (typed !== field.value) return useSuggestion(suggestion);
    field.value = edited;
    field.focus();
    document.getElementById("suggestions").replaceChildren();
    refreshPreview();
  }, "The suggestion was not used.");
}

// After Back, the browser puts what was typed into a page whose preview is of the saved query.
function matchPreviewToForm() {
  const { query, always, language, exact } = editor.elements;
  const typed = JSON.stringify([query.value.trim(), always.value.trim(), language.value, exact.checked]);
  const previewed = document.getElementById("previewed");
  if (previewed && JSON.stringify(JSON.parse(previewed.value)) !== typed) refreshPreview();
}

if (editor) window.addEventListener("pageshow", () => setTimeout(matchPreviewToForm));

for (const field of document.querySelectorAll("[data-most-bytes]")) {
  field.addEventListener("change", () => {
    const size = [...field.files].reduce((sum, file) => sum + file.size, 0);
    field.setCustomValidity(size > field.dataset.mostBytes ? "Choose up to 1 MB at a time." : "");
  });
}

async function loadOnClick(button, regionId, waiting, failure) {
  const region = document.getElementById(regionId);
  region.textContent = waiting;
  button.disabled = true;
  try {
    region.innerHTML = await post(editor, { [button.name]: "1" });
  } catch {
    region.textContent = failure;
  }
  button.disabled = false;
  region.focus();
}

editor?.addEventListener("input", (event) => {
  if (!["query", "language", "exact", "always"].includes(event.target.name)) return;
  if (event.target.name === "query") document.getElementById("answers")?.replaceChildren();
  clearTimeout(typingTimer);
  typingTimer = setTimeout(refreshPreview, TYPING_PAUSE);
});

for (const element of document.querySelectorAll("[data-with-script]")) element.hidden = false;
for (const element of document.querySelectorAll("[data-without-script]")) element.hidden = true;
