// Keeps a page up to date. No card is moved or taken away while the page is open, and new ones go last,
// so that a tap meant for one request can't land on another.

const { base, page } = document.body.dataset;
const POLL_MS = 2000;
/** How long buttons stay off after what is above them has changed its height. */
const SETTLE_MS = 700;

/** @type {(root: ParentNode, selector: string) => HTMLElement[]} */
const all = (root, selector) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/** @type {WeakMap<HTMLElement, number>} When each timer runs out, by this device's clock. */
const deadlines = new WeakMap();
let settlesAt = 0;
let latestPoll = 0;

/** Reports whether the page has just moved by itself. */
export const isSettling = () => Date.now() < settlesAt;

/** @param {string} text */
function announce(text) {
  all(document, "#announcer")[0].textContent = text;
}

/** @param {ParentNode} root */
function localise(root) {
  const year = new Date().getFullYear();
  for (const time of all(root, "time")) {
    const date = new Date(time.getAttribute("datetime") ?? "");
    time.title = date.toString();
    time.textContent = date.toLocaleString([], {
      year: date.getFullYear() === year ? undefined : "numeric",
      month: "short", day: "numeric", hour: "numeric", minute: "2-digit",
    });
  }
}

/** @param {number} seconds */
function spell(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) {
    return `${Math.floor(minutes / 60)} h ${minutes % 60} min left`;
  }
  return minutes > 0 ? `${minutes} min ${seconds % 60} s left` : `${seconds} s left`;
}

/** Counts down from what the server said, since this device's clock may be wrong. */
function tick() {
  for (const timer of all(document, "[data-seconds-left]")) {
    const deadline = deadlines.get(timer) ?? Date.now() + 1000 * Number(timer.dataset.secondsLeft);
    deadlines.set(timer, deadline);
    const seconds = Math.ceil((deadline - Date.now()) / 1000);
    timer.textContent = seconds > 0 ? spell(seconds) : "Expired";
    timer.classList.toggle("warn", seconds < 60);
    for (const button of all(timer.closest("article") ?? timer, "button")) {
      button.toggleAttribute("disabled", seconds <= 0);
    }
  }
}

/**
 * Asks for HTML as a document, which runs no script and needs no string to be parsed here.
 * @param {string} url
 * @returns {Promise<XMLHttpRequest>}
 */
function load(url) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", url);
    request.responseType = "document";
    request.timeout = 10_000;
    request.onloadend = () => resolve(request);
    request.send();
  });
}

/**
 * Keeps the focus, and a reason that is being typed.
 * @param {HTMLElement} old
 * @param {HTMLElement} fresh
 */
function replace(old, fresh) {
  const hadFocus = old.contains(document.activeElement);
  const [oldDenial] = all(old, ".denial:not([hidden])");
  const [freshDenial] = all(fresh, ".denial");
  if (oldDenial && freshDenial) {
    freshDenial.replaceWith(oldDenial);
    fresh.querySelector("[aria-expanded]")?.setAttribute("aria-expanded", "true");
  }
  old.replaceWith(fresh);
  if (hadFocus) {
    (all(fresh, ".denial:not([hidden]) textarea")[0] ?? fresh).focus({ preventScroll: true });
  }
  const standing = fresh.querySelector(".standing")?.textContent;
  if (standing && standing !== old.querySelector(".standing")?.textContent) {
    announce(standing);
  }
}

/** @param {Document} update */
function apply(update) {
  const placesOfButtons = () => new Map(all(document, "[data-challenge]").map((button) => [
    button.dataset.challenge, button.getBoundingClientRect().top,
  ]));
  const before = placesOfButtons();
  localise(update);
  for (const fresh of all(update, "[data-version]")) {
    const old = document.getElementById(fresh.id);
    if (old && old.dataset.version !== fresh.dataset.version) {
      replace(old, fresh);
    } else if (!old && fresh.dataset.proposal && page === "waiting") {
      document.getElementById("cards")?.append(fresh);
      announce(`New request: ${fresh.querySelector("h2")?.textContent}`);
    }
  }
  tick();
  if ([...placesOfButtons()].some(([name, top]) => before.has(name) && before.get(name) !== top)) {
    settlesAt = Date.now() + SETTLE_MS;
  }
}

/** Asks the console what has changed. */
export async function poll() {
  const query = new URLSearchParams(page === "waiting" ? { all: "" } : {});
  const cards = all(document, "[data-proposal]");
  const isOpen = (/** @type {HTMLElement} */ card) => Number(!card.classList.contains("ended"));
  // The console answers for only so many, so those that still wait go first, and then the newest.
  for (const card of cards.reverse().sort((a, b) => isOpen(b) - isOpen(a)).slice(0, 64)) {
    query.append("shown", card.dataset.proposal ?? "");
  }
  const number = ++latestPoll;
  const answer = await load(`${base}/live?${query}`);
  if (number !== latestPoll) {
    return;
  }
  if (answer.status === 401) {
    location.reload();
    return;
  }
  all(document, "#offline")[0].hidden = answer.status === 200;
  if (answer.status === 200 && answer.responseXML) {
    apply(answer.responseXML);
  }
}

/** Shows the page anew once what it says is loading has loaded. */
async function reloadWhenLoaded() {
  const answer = await load(location.href);
  const stillLoading = answer.responseXML?.querySelector("#loading, #checking");
  if (answer.status === 200 && !stillLoading) {
    location.reload();
    return;
  }
  const progress = stillLoading?.querySelector("progress")?.getAttribute("value");
  document.querySelector("progress")?.setAttribute("value", progress ?? "100");
  setTimeout(reloadWhenLoaded, POLL_MS);
}

async function keepPolling() {
  if (!document.hidden) {
    await poll();
  }
  setTimeout(keepPolling, POLL_MS);
}

export function start() {
  localise(document);
  if (!document.getElementById("banners")) {
    return; // nobody is signed in
  }
  tick();
  setInterval(tick, 1000);
  setTimeout(keepPolling, POLL_MS);
  document.addEventListener("visibilitychange", () => document.hidden || poll());
  if (document.querySelector("#loading, #checking")) {
    setTimeout(reloadWhenLoaded, POLL_MS);
  }
}
