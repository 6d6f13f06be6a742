"use strict";
const holder = document.getElementById("igv");
const menu = document.getElementById("assembly");
const notice = document.getElementById("status");
const served = location.protocol.startsWith("http");
const local = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/.test(location.hostname);
const address = (path) => new URL(path, location.href).href;

// Without a public address, links are completed from where the page is served.
for (const link of document.querySelectorAll("a[data-start]")) {
  if (served && (!local || link.dataset.start.startsWith("http://localhost"))) {
    link.href = link.dataset.start + encodeURIComponent(address(link.dataset.path));
  }
}
if (served && !local) document.getElementById("private")?.remove();

function loadIgv() {
  const script = document.createElement("script");
  script.src = holder.dataset.script;
  if (holder.dataset.integrity) {
    script.integrity = holder.dataset.integrity;
    script.crossOrigin = "anonymous";
  }
  return new Promise((resolve, reject) => {
    script.onload = resolve;
    script.onerror = () => reject(new Error(
      `igv.js could not be loaded from ${holder.dataset.script}. To browse offline, ` +
      "give the hub its own copy with: trackgen hub HUB --igv-js FILE"));
    document.head.append(script);
  });
}

// igv.js would paste these fields into the page as HTML.
function details(track, fields) {
  const box = document.createElement("div");
  for (const { name, value } of fields ?? []) {
    const line = box.appendChild(document.createElement(name ? "div" : "hr"));
    if (name) line.textContent = `${name}: ${value}`;
  }
  return box.innerHTML || false;
}

async function draw() {
  if (!served) throw new Error("To browse here, run trackgen serve on this folder, and open the address that it prints.");
  notice.textContent = "Loading...";
  if (!window.igv?.createBrowser) await loadIgv();
  igv.removeAllBrowsers();
  const browser = await igv.createBrowser(holder, {
    hubURL: address(`${menu.value}/hub.txt`),
    // Either would send requests to igv.org.
    loadDefaultGenomes: false,
    search: false,
    queryParametersSupported: false,
  });
  browser.on("trackclick", details);
  holder.browser = browser;
  notice.textContent = "";
}

let drawing = Promise.resolve();
function show() {
  drawing = drawing.then(draw).catch((error) => { notice.textContent = error.message; });
}

menu.addEventListener("change", show);
for (const link of document.querySelectorAll("a[data-show]")) {
  link.addEventListener("click", () => { menu.value = link.dataset.show; show(); });
}
show();
