// Runs in the official Inspector's page.

const find = (selector) => document.querySelector(selector);
const rows = () => document.querySelectorAll("[data-testid=tools-screen] button[data-variant=listItem]");
const rowNamed = (name) => [...rows()].find((row) => row.querySelector("p:last-child").textContent === name);
const filterField = () => find("input[placeholder='Search tools...']");
const preview = () => find("[data-testid=tools-screen] [data-variant=preview]");
const idle = () => new Promise((resolve) => requestIdleCallback(resolve));

// Ends when the page has handed the frame over, so rasterising it is not counted.
const painted = () =>
  new Promise((resolve) => requestAnimationFrame(() => scheduler.postTask(resolve, { priority: "user-blocking" })));

function until(found) {
  return new Promise((resolve) => {
    const look = () => {
      const result = found();
      if (result) {
        observer.disconnect();
        resolve(result);
      }
    };
    const observer = new MutationObserver(look);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    look();
  });
}

// Each click is made the moment that its control exists. Connecting opens a sidebar of messages, which
// slows everything that follows, so it is closed.
async function showTools(count) {
  (await until(() => find("input[aria-label^='Connect or disconnect']:enabled"))).click();
  (await until(() => find("button[aria-label='Close monitoring sidebar']"))).click();
  (await until(() => find("input[type=radio][value=Tools]"))).click();
  await until(() => rows().length === count);
  await painted();
}

async function reveal(element) {
  element.scrollIntoView({ block: "center" });
  await painted();
  const box = element.getBoundingClientRect();
  return { x: box.x + box.width / 3, y: box.y + box.height / 2 };
}

// Leaves in `watched` the milliseconds from the next such event until what `shown` looks for is painted.
async function watch(type, shown) {
  await idle();
  window.watched = new Promise((resolve) => {
    const time = async () => {
      const began = performance.now();
      await until(shown);
      await painted();
      resolve(performance.now() - began);
    };
    addEventListener(type, time, { once: true, capture: true });
  });
}
