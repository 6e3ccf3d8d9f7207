// Conveniences only: every page works without this file.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// A drop-down applies itself when chosen by pointer. By keyboard each arrow is a change, so it waits.
let byKeyboard = false;
document.addEventListener("pointerdown", () => (byKeyboard = false));

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]") && !byKeyboard) target.form.requestSubmit();
  if (target.matches("[data-select-all]")) {
    for (const box of all(`input[name=selected][form="${target.dataset.selectAll}"]`)) {
      box.checked = target.checked;
    }
  }
});
for (const box of all("[data-select-all]")) box.hidden = false;

document.addEventListener("click", ({ target }) => {
  for (const menu of all("details.menu[open]")) menu.open = menu.contains(target);
});

// An element with data-key is reached by that key, unless the person is typing.
document.addEventListener("keydown", (event) => {
  byKeyboard = true;
  if (event.key === "Escape") {
    for (const menu of all("details.menu[open]")) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
  }
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const element = all("[data-key]").find(({ dataset }) => dataset.key === event.key);
  if (!element) return;
  event.preventDefault();
  element.focus();
  if (element.type !== "search") element.click();
  document.getElementById(element.dataset.then)?.focus();
});

// A finished run reloads the page, but never from under someone who is filling in a form.
let isEditing = false;
document.addEventListener("input", ({ target }) => (isEditing ||= target.form?.method === "post"));
document.addEventListener("htmx:beforeRequest", (event) => isEditing && event.preventDefault());

// A slow form says that it is working, and cannot be sent twice.
document.addEventListener("submit", ({ submitter }) => {
  if (!submitter?.dataset.busy) return;
  const words = submitter.textContent;
  submitter.textContent = submitter.dataset.busy;
  submitter.disabled = true;
  addEventListener("pageshow", () => Object.assign(submitter, { textContent: words, disabled: false }));
});

for (const zone of all(".drop")) {
  const input = zone.querySelector("input");
  const names = zone.appendChild(document.createElement("ul"));
  const showNames = () => {
    const item = ({ name }) => Object.assign(document.createElement("li"), { textContent: name });
    names.replaceChildren(...(input.files.length > 1 ? [...input.files].map(item) : []));
  };
  input.addEventListener("change", showNames);
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const together = new DataTransfer();
    for (const file of [...input.files, ...event.dataTransfer.files]) together.items.add(file);
    input.files = together.files;
    showNames();
  });
}
