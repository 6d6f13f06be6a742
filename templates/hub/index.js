"use strict";
const holder = document.getElementById("igv");
const menu = document.getElementById("assembly");
const more = document.getElementById("more");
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

// igv.js pastes labels and fields into the page as HTML.
const escaped = (text) => new Option(text).innerHTML;

function details(track, fields) {
  const line = ({ name, value }) => name ? `<div><b>${escaped(name)}</b> ${escaped(value)}</div>` : "<hr>";
  return fields?.map(line).join("") || false;
}

// hub.txt has labels cut to UCSC's limit, and igv.js loads only its open tracks. The index has all.
let index;
async function offerTracks(browser, folder) {
  index ??= await (await fetch("index.json")).json();
  const files = index.files
    .filter((file) => file.assembly === folder && /^big(Bed|Wig)/.test(file.stanza?.type))
    .sort((a, b) => a.stanza.priority - b.stanza.priority);
  more.replaceChildren(new Option("Add a track...", ""));
  files.forEach(({ stanza }, number) => {
    const [track] = browser.findTracks("id", stanza.name);
    if (track) track.name = escaped(stanza.short_label);
    else more.add(new Option(stanza.long_label, number));
  });
  more.hidden = more.length === 1;
  more.onchange = () => {
    const { path, format, stanza } = files[more.value];
    const { color, viewLimits } = stanza.settings;
    const [min, max] = viewLimits?.split(":").map(Number) ?? [];
    const name = escaped(stanza.short_label);
    more.remove(more.selectedIndex);
    browser.loadTrack({ id: stanza.name, name, url: address(path), format, color, min, max, height: 40 });
  };
}

async function draw() {
  if (!served) throw new Error("To browse here, run trackgen serve on this folder, and open the address that it prints.");
  notice.textContent = "Loading...";
  if (!window.igv?.createBrowser) await loadIgv();
  igv.removeAllBrowsers();
  const folder = menu.value;
  const browser = await igv.createBrowser(holder, {
    hubURL: address(`${folder}/hub.txt`),
    // Either would send requests to igv.org.
    loadDefaultGenomes: false,
    search: false,
    queryParametersSupported: false,
  });
  browser.on("trackclick", details);
  await offerTracks(browser, folder);
  holder.browser = browser; // for the console, and for tests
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
