// Searching and filtering of lists. Pages are complete without it.
//
// In an element with `data-list`, each `data-item` is shown if its text holds every word of the
// search box and its `data-item` words hold the value of every <select>.

const fold = (text) => text.normalize("NFKC").toLowerCase();

for (const list of document.querySelectorAll("[data-list]")) {
  const toolbar = list.querySelector(".toolbar");
  const items = [...list.querySelectorAll("[data-item]")];
  const controls = [...toolbar.querySelectorAll("input, select")];
  let texts;

  const filter = () => {
    texts ??= items.map((item) => fold(item.textContent));
    const words = fold(toolbar.querySelector("input").value).split(/\s+/);
    const flags = [...toolbar.querySelectorAll("select")].map((menu) => menu.value).filter(Boolean);
    let shown = 0;
    items.forEach((item, position) => {
      const own = item.dataset.item.split(" ");
      const fits = flags.every((flag) => own.includes(flag));
      item.hidden = !(fits && words.every((word) => texts[position].includes(word)));
      shown += !item.hidden;
    });
    toolbar.querySelector("output").value = `${shown.toLocaleString("en")} shown`;
  };

  toolbar.hidden = false;
  toolbar.addEventListener("input", filter);
  list.addEventListener("reveal", () => {
    for (const control of controls) control.value = "";
    filter();
  });
}

// A link to a folded or filtered-out item opens it.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!(target instanceof HTMLDetailsElement)) return;
  if (target.hidden) target.dispatchEvent(new Event("reveal", { bubbles: true }));
  target.open = true;
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link) reveal(link.hash);
});
reveal(location.hash);
