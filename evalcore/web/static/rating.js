// The rating page: saves every change at once, and takes keys. Without it the buttons still save.

const RETRY_MS = 2000;
const TYPING_PAUSE_MS = 400;
const LEAVING_MS = 10_000;

// Sends the whole form, one request at a time, so that an old state never overtakes a new one.
function saveAsItChanges(form) {
  const status = form.querySelector("output");
  let changed = false;
  let sending = null;
  let timer;

  const show = (state) => {
    status.value = status.dataset[state];
    status.dataset.state = state;
  };

  async function send() {
    while (changed) {
      changed = false;
      const body = new URLSearchParams(new FormData(form));
      const request = { method: "POST", body, signal: AbortSignal.timeout(30_000) };
      const reply = await fetch(location.pathname, request).catch(() => null);
      if (reply?.ok) continue;
      changed = true;
      if (reply?.status < 500) return show("refused");
      show("unsaved");
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
    show("saved");
  }

  function flush() {
    clearTimeout(timer);
    if (changed) sending ??= send().finally(() => (sending = null));
    return sending;
  }

  form.addEventListener("input", (event) => {
    changed = true;
    if (status.dataset.state !== "unsaved") show("saving");
    clearTimeout(timer);
    if (event.target.name === "comment") timer = setTimeout(flush, TYPING_PAUSE_MS);
    else flush();
  });

  // Nothing leaves the page before it is saved: not its own buttons, not the language switch.
  // Meanwhile the form is inert, or keys meant for the next item would change this one.
  let waiting = false;
  document.addEventListener("submit", async (event) => {
    form.inert = true;
    if (!(changed || sending)) return setTimeout(() => (form.inert = false), LEAVING_MS);
    event.preventDefault();
    if (waiting) return;
    waiting = true;
    await flush();
    waiting = form.inert = false;
    if (!changed) event.target.requestSubmit(event.submitter);
  });
  addEventListener("pageshow", () => (form.inert = false));
  addEventListener("beforeunload", (event) => {
    if (changed || sending) event.preventDefault();
  });
}

function takeKeys(form) {
  const criteria = [...form.querySelectorAll(".criterion:enabled")];
  const chosen = (criterion) => criterion.querySelector(":checked");
  const button = (key) => [...form.querySelectorAll("button")].find((b) => b.dataset.key === key);
  let current;

  function moveTo(criterion, options) {
    if (criterion) (chosen(criterion) ?? criterion.querySelector("input")).focus(options);
  }
  const step = (by) => moveTo(criteria[criteria.indexOf(current) + by]);

  form.addEventListener("focusin", (event) => {
    current = event.target.closest(".criterion") ?? current;
    for (const each of criteria) each.classList.toggle("current", each === current);
  });

  // Safari does not focus a radio button that is clicked.
  form.addEventListener("change", (event) => event.target.type === "radio" && event.target.focus());

  function rate(point) {
    const input = current?.querySelector(`input[value="${point}"]`);
    if (!input) return;
    input.click();
    step(1);
  }

  function proceed() {
    const unrated = criteria.find((criterion) => !chosen(criterion));
    if (unrated) moveTo(unrated);
    button("enter").click(); // The browser points out what is unrated.
  }

  function actionOf(event) {
    const modified = event.ctrlKey || event.metaKey;
    if (event.target.name === "comment") {
      if (event.key === "Escape") return () => moveTo(current);
      return event.key === "Enter" && modified ? proceed : null;
    }
    if (modified || event.altKey) return null;
    // By its place on the keyboard too, for layouts whose top row needs Shift.
    const digit = /^\d$/.exec(event.key) ?? /(?<=^Digit)\d/.exec(event.code);
    if (digit) return () => rate(Number(digit[0]) || 10);
    const key = event.key.toLowerCase();
    if (key === "enter") return event.target.matches("a, button") ? null : proceed;
    if (key === "arrowdown") return () => step(1);
    if (key === "arrowup") return () => step(-1);
    if (key === "c") return () => form.elements.comment?.focus();
    return button(key) && (() => button(key).click());
  }

  document.addEventListener("keydown", (event) => {
    const action = !event.isComposing && !form.inert && actionOf(event);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action(); // A key that is held down must not rate what nobody read.
  });

  moveTo(criteria.find((criterion) => !chosen(criterion)) ?? criteria[0], { preventScroll: true });
}

const form = document.getElementById("rating");
if (form) takeKeys(form);
if (form && "autosave" in form.dataset) saveAsItChanges(form);
