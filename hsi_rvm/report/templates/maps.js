// All pictures share one view. Positions are shares of the whole scene, from 0 to 1.
const maps = document.getElementById("maps");
const [rows, cols] = scene.shape;
const view = { zoom: 1, x: 0, y: 0 };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

async function decoded(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint16Array(await new Response(stream).arrayBuffer());
}
const codes = await Promise.all(scene.readouts.map((each) => decoded(each.codes)));

function show() {
  view.x = clamp(view.x, 0, 1 - 1 / view.zoom);
  view.y = clamp(view.y, 0, 1 - 1 / view.zoom);
  maps.style.setProperty("--view", `scale(${view.zoom}) translate(${-100 * view.x}%, ${-100 * view.y}%)`);
  maps.classList.toggle("zoomed", view.zoom > 1);
}

function zoomBy(factor, [x, y] = [0.5, 0.5]) {
  const zoom = clamp(view.zoom * factor, 1, Math.max(rows, cols, 16) / 8);
  view.x += x / view.zoom - x / zoom;
  view.y += y / view.zoom - y / zoom;
  view.zoom = zoom;
  show();
}

function read([x, y]) {
  const row = clamp(Math.floor((view.y + y / view.zoom) * rows), 0, rows - 1);
  const col = clamp(Math.floor((view.x + x / view.zoom) * cols), 0, cols - 1);
  const found = scene.readouts.flatMap(({ title, names, low, step }, number) => {
    const code = codes[number][row * cols + col];
    const digits = Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));
    return code ? `${title}: ${names ? names[code - 1] : (low + (code - 1) * step).toFixed(digits)}` : [];
  });
  const place = `row ${row * scene.step}, col ${col * scene.step}`;
  document.getElementById("readout").textContent = `${found.join(" · ") || "No data"} (${place})`;
  maps.style.setProperty("--x", `${100 * x}%`);
  maps.style.setProperty("--y", `${100 * y}%`);
}

for (const frame of maps.querySelectorAll(".frame")) {
  let last = null;
  const place = (event) => {
    const box = frame.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  };
  frame.onpointerdown = (event) => {
    frame.setPointerCapture(event.pointerId);
    read((last = place(event)));
  };
  frame.onpointermove = (event) => {
    const now = place(event);
    if (frame.hasPointerCapture(event.pointerId)) {
      view.x -= (now[0] - last[0]) / view.zoom;
      view.y -= (now[1] - last[1]) / view.zoom;
      show();
    }
    read((last = now));
  };
  frame.ondblclick = (event) => zoomBy(2, place(event));
  frame.addEventListener("wheel", (event) => {
    if (!(event.ctrlKey || event.metaKey)) return; // a plain wheel scrolls the page
    event.preventDefault();
    zoomBy(Math.exp(-clamp(event.deltaY, -40, 40) / 100), place(event));
  }, { passive: false });
}
document.getElementById("in").onclick = () => zoomBy(2);
document.getElementById("out").onclick = () => zoomBy(1 / 2);
document.getElementById("whole").onclick = () => zoomBy(0);
show();
