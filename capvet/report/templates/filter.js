// Filters the worst captions by guideline and rule. Without this script they all show.
"use strict";

const PAGE = 8;
const byGuideline = document.getElementById("by-guideline");
const byRule = document.getElementById("by-rule");
const more = document.getElementById("more");
const examples = [...document.getElementById("examples").children];
const ruleOptions = [...byRule.options];
const findingsOf = (parent) => [...parent.querySelectorAll(".findings > li")];
const allFindings = findingsOf(document);
let limit = PAGE;

function matches(finding, guideline, rule) {
  return (
    (!guideline || finding.dataset.guideline === guideline) &&
    (!rule || finding.dataset.rule === rule)
  );
}

/** Leaves only the chosen findings of a caption on show, and tells whether it has any. */
function narrow(example) {
  const findings = findingsOf(example);
  for (const finding of findings) {
    finding.hidden = !matches(finding, byGuideline.value, byRule.value);
  }
  for (const mark of example.querySelectorAll("[data-notes]")) {
    const indices = mark.dataset.notes.split(" ");
    mark.classList.toggle("off", indices.every((index) => findings[index].hidden));
  }
  return findings.some((finding) => !finding.hidden);
}

function show() {
  const matching = examples.filter(narrow);
  const shown = matching.slice(0, limit);
  for (const example of examples) example.hidden = !shown.includes(example);
  more.hidden = shown.length === matching.length;
  document.getElementById("shown").textContent = matching.length
    ? `Showing ${shown.length} of ${matching.length}`
    : "No caption here has such a finding";
  return shown;
}

/** Sets both menus. The second offers only the rules of the guideline in the first. */
function choose(guideline, rule) {
  const offered = ruleOptions.filter(
    ({ value }) => !value || allFindings.some((finding) => matches(finding, guideline, value)),
  );
  byGuideline.value = guideline;
  byRule.replaceChildren(...offered);
  byRule.value = offered.some(({ value }) => value === rule) ? rule : "";
  limit = PAGE;
  show();
}

byGuideline.addEventListener("change", () => choose(byGuideline.value, byRule.value));
byRule.addEventListener("change", () => {
  limit = PAGE;
  show();
});
more.addEventListener("click", () => {
  const firstNew = limit;
  limit += 3 * PAGE;
  const next = show()[firstNew];
  next.tabIndex = -1;
  next.focus();
});
for (const link of document.querySelectorAll("a[data-guideline], a[data-rule]")) {
  link.addEventListener("click", () => choose(link.dataset.guideline ?? "", link.dataset.rule ?? ""));
}
document.querySelector(".filters").hidden = false;
choose("", "");
