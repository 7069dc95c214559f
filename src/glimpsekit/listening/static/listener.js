// The listener's side of a test. The server decides every step. This page shows it, and holds on
// to each answer until the server has acknowledged it.

import { choiceAnswer, typedAnswer } from "./answers.js";
import { button, element, paragraphs } from "./elements.js";
import * as player from "./player.js";

const PAUSE_MS = 400; // before a page acts, so that a double click cannot run on into it
const RETRY_MS = 1000;
const TIMEOUT_MS = 120000;

const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const setup = JSON.parse(byId("setup").textContent);
const KEY = `glimpsekit.${setup.study}`;

// Held by this tab, so that it cannot answer for a new listener who starts in another.
let key = null;
let shown = null;
let onKey = null;

const pendingName = () => `${KEY}.${key}.pending`;

function notice(text) {
  byId("notice").textContent = text;
  byId("notice").hidden = !text;
}

// Tries until the server answers. A refusal comes back as {error}.
async function request(path, body) {
  for (; ; await sleep(RETRY_MS)) {
    let problem = "The server cannot be reached. Your answers are kept; trying again.";
    try {
      const reply = await fetch(`api/${path}`, {
        method: body ? "POST" : "GET",
        headers: { "Content-Type": "application/json", "X-Listener-Key": key },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const content = await reply.json();
      if (reply.status < 500) return { ...content, status: reply.status };
      problem = content.error;
    } catch {
      // The connection failed, or a proxy sent a page of its own.
    }
    notice(problem);
  }
}

function draw(heading, ...nodes) {
  player.stop();
  onKey = null;
  const title = element("h1", { tabIndex: -1 }, heading);
  byId("page").replaceChildren(title, ...nodes);
  title.focus();
}

function showConsent() {
  const code = element("input", { required: true, autocomplete: "off" });
  const agree = element("button", { className: "main" }, "I agree, start the test");
  const form = element("form", {}, agree);
  if (setup.asksForCode) form.prepend(element("label", {}, "Your listener code", code));
  form.onsubmit = async (event) => {
    event.preventDefault();
    agree.disabled = true;
    player.wake();
    // Made here and saved first, so that joining twice gives the same listener.
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    key = localStorage.getItem(KEY) ?? Array.from(bytes, (b) => b.toString(16).padStart(2, "0")).join("");
    localStorage.setItem(KEY, key);
    const page = await request("join", { consent: true, code: code.value });
    agree.disabled = false;
    notice(page.error ?? "");
    if (!page.error) show(page);
  };
  draw("Before you start", ...paragraphs(setup.consent), form);
}

async function send(answer) {
  localStorage.setItem(pendingName(), JSON.stringify(answer));
  const reply = await request("answer", answer);
  if (reply.status === 401) return notice("The server is now running another test. Your answer is kept.");
  localStorage.removeItem(pendingName());
  show(reply.error ? await request("page") : reply, reply.accepted);
  notice(reply.error ?? (reply.accepted ? "" : "That was already answered in another tab, which counts."));
}

function show(page, autoplay = false) {
  shown = page;
  byId("code").textContent = `Your code: ${page.code}`;
  Object.assign(byId("progress"), { max: page.planned, value: page.done });
  byId("leave").hidden = page.kind === "trial" || page.kind === "ears";
  Object.assign(byId("page").dataset, { step: page.step, kind: page.kind });
  const controls = element("fieldset", { disabled: true });
  let readyAt = null;

  function submit(response) {
    if (controls.disabled) return;
    controls.disabled = true;
    player.stop();
    player.wake();
    const response_time_s = readyAt && Math.round(performance.now() - readyAt) / 1000;
    send({ step: page.step, response, response_time_s, device_rate_hz: player.deviceRate() });
  }

  function ready(focus) {
    if (shown !== page) return;
    controls.disabled = false;
    readyAt = performance.now();
    focus();
  }

  if (page.kind === "end") draw(page.heading, ...paragraphs(page.text));
  else if (page.kind === "trial" || page.kind === "ears") showTrial(page, controls, submit, ready, autoplay);
  else showMessage(page, controls, submit, ready);
}

function showMessage(page, controls, submit, ready) {
  const next = button("Continue", () => submit([]), "main");
  const row = element("div", { className: "row" }, next);
  if (page.audio) {
    next.disabled = true;
    const play = () => {
      player.wake();
      player.play(page.audio, () => shown === page).catch(cannotPlay);
      next.disabled = false;
    };
    row.prepend(button("Play the sound", play));
  }
  controls.append(row);
  draw(page.heading, ...paragraphs(page.text), controls);
  sleep(PAUSE_MS).then(() => ready(() => row.firstChild.focus()));
}

function showTrial(page, controls, submit, ready, autoplay) {
  const answer =
    page.kind === "ears" ? choiceAnswer([["left", "both", "right"]], submit)
    : setup.task === "typed" ? typedAnswer(setup.mostCharacters, submit)
    : choiceAnswer(setup.slots, submit);
  const status = element("p", { className: "status" });
  status.setAttribute("role", "status");
  controls.append(...answer.nodes);
  draw(page.heading, status, controls);
  onKey = (event) => controls.disabled || answer.onKey(event);

  async function present() {
    status.replaceChildren("Listen\u2026");
    await sleep(PAUSE_MS);
    try {
      await player.play(page.audio, () => shown === page);
    } catch {
      return cannotPlay();
    }
    status.replaceChildren(page.kind === "trial" ? `Trial ${page.done + 1} of ${page.planned}` : "Choose one.");
    ready(answer.focus);
  }

  if (autoplay && player.isAwake()) {
    present();
  } else {
    status.append(button("Play", () => (player.wake(), present()), "main"));
    status.firstChild.focus();
  }
}

function cannotPlay() {
  notice("This browser could not play the sound. Reload the page, or try another browser.");
}

async function start() {
  key = location.hash.slice(1) || localStorage.getItem(KEY);
  history.replaceState(null, "", location.pathname);
  const page = key && (await request("page"));
  notice("");
  if (!page || page.error) return showConsent();
  localStorage.setItem(KEY, key);
  const pending = JSON.parse(localStorage.getItem(pendingName()));
  if (pending) send(pending);
  else show(page);
}

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
  else if (!(event.repeat || event.ctrlKey || event.metaKey)) onKey?.(event);
});

window.addEventListener("hashchange", () => location.reload());

byId("leave").onclick = () => {
  if (shown.kind === "end" || confirm("Leave this listener's test unfinished, and start another?")) {
    localStorage.removeItem(KEY);
    location.reload();
  }
};

start();
