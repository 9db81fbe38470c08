// The filters live in the address's fragment, such as #kind=crash&release=22, so a view can be passed on as a link.
const form = document.forms.filters;
const fields = [...form.querySelectorAll("[name]")];
const findings = [...document.querySelectorAll(".finding")];

function matches(finding, { name, value }) {
  if (name !== "text") return finding.dataset[name].split(" ").includes(value);
  const text = [".title", ".listing", "dl"].map((part) => finding.querySelector(part).textContent).join(" ").toLowerCase();
  return value.toLowerCase().split(" ").every((word) => text.includes(word));
}

function filter() {
  const chosen = fields.filter((field) => field.value);
  for (const finding of findings) finding.hidden = !chosen.every((field) => matches(finding, field));
  const shown = findings.filter((finding) => !finding.hidden).length;
  form.querySelector("output").value = `${shown} of ${findings.length}`;
  document.querySelector("main > .empty").hidden = shown > 0;
  return new URLSearchParams(chosen.map((field) => [field.name, field.value]));
}

function readAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const field of fields) field.value = wanted.get(field.name) ?? "";
  filter();
  const id = wanted.get("open") || null;
  const linked = findings.find((it) => it.id === id) ?? findings.find((it) => it.dataset.aliases.split(" ").includes(id));
  if (linked) {
    linked.open = true;
    linked.scrollIntoView({ block: "nearest" });
  }
}

async function copy(button) {
  const text = button.closest(".finding").querySelector(`pre.${button.dataset.copy}`);
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.dataset.result = "copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    text.parentElement.open = true;
    getSelection().selectAllChildren(text);
    button.dataset.result = "selected below";
  }
  setTimeout(() => delete button.dataset.result, 2000);
}

form.hidden = false;
form.addEventListener("input", () => history.replaceState(null, "", `#${filter()}`));
form.addEventListener("submit", (event) => event.preventDefault());
for (const button of document.querySelectorAll("[data-copy]")) button.addEventListener("click", () => copy(button));
addEventListener("hashchange", readAddress);
readAddress();
