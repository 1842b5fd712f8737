// Filters the worst captions by guideline and rule. Without this script they all show.
// Each option of the two menus lists its cards in order, and says what they are a sample of.
"use strict";

const PAGE = 8;
const byId = (id) => document.getElementById(id);
const [byGuideline, byRule, list, more] = ["by-guideline", "by-rule", "examples", "more"].map(byId);
const cards = [...list.children];
const ruleOptions = [...byRule.options];

function isChosen({ dataset }) {
  return (
    (!byGuideline.value || dataset.guideline === byGuideline.value) &&
    (!byRule.value || dataset.rule === byRule.value)
  );
}

/** Leaves only the chosen findings of a caption on show. */
function narrow(card) {
  const findings = [...card.querySelectorAll(".findings > li")];
  for (const finding of findings) finding.hidden = !isChosen(finding);
  for (const mark of card.querySelectorAll("[data-notes]")) {
    const indices = mark.dataset.notes.split(" ");
    mark.classList.toggle("off", indices.every((index) => findings[index].hidden));
  }
}

/** Sets the menus and the list. The second menu offers only the rules of the first's guideline. */
function show({ guideline, rule, limit }) {
  const offered = ruleOptions.filter(
    ({ value, dataset }) => !value || !guideline || dataset.guideline === guideline,
  );
  byGuideline.value = guideline;
  byRule.replaceChildren(...offered);
  byRule.value = offered.some(({ value }) => value === rule) ? rule : "";

  const { dataset } = (byRule.value ? byRule : byGuideline).selectedOptions[0];
  const listed = dataset.cards.split(" ").filter(Boolean);
  const shown = listed.slice(0, limit).map((index) => cards[index]);
  shown.forEach(narrow);
  list.replaceChildren(...shown);
  more.hidden = shown.length === listed.length;
  more.textContent = `Show more (${listed.length - shown.length} left)`;
  byId("shown").textContent = dataset.says;
  byId("export").hidden = !dataset.command;
  byId("export").querySelector("code").textContent = dataset.command ?? "";
}

/** The choice is kept in the history, so that Back and Reload restore the menus with the list. */
function choose(guideline, rule, limit = PAGE) {
  show({ guideline, rule, limit });
  history.replaceState({ guideline, rule: byRule.value, limit }, "");
}

function restore() {
  const { guideline, rule, limit } = history.state ?? {
    guideline: byGuideline.value,
    rule: byRule.value,
  };
  choose(guideline, rule, limit);
}

for (const menu of [byGuideline, byRule]) {
  menu.addEventListener("change", () => choose(byGuideline.value, byRule.value));
}
more.addEventListener("click", () => {
  const firstNew = list.children.length;
  choose(byGuideline.value, byRule.value, firstNew + 3 * PAGE);
  list.children[firstNew].tabIndex = -1;
  list.children[firstNew].focus();
});
for (const link of document.querySelectorAll("a[data-guideline], a[data-rule]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    history.pushState(null, "", link.hash);
    choose(link.dataset.guideline ?? "", link.dataset.rule ?? "");
    byId("captions").focus({ preventScroll: true });
    byId("captions").scrollIntoView();
  });
}
addEventListener("popstate", restore);
document.querySelector(".filters").hidden = false;
restore();
