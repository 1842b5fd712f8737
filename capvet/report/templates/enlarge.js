// Makes each picture a button that opens it in a dialog, beside the words of its card.
// The dialog itself holds the focus, closes on Escape, and gives the focus back.
"use strict";
{
  const dialog = document.getElementById("enlarged");
  const [boxes, large, about] = ["label", ".large", ".about"].map((s) => dialog.querySelector(s));

  function enlarge(picture) {
    const frame = picture.querySelector(".frame").cloneNode(true);
    const { naturalWidth, naturalHeight } = picture.querySelector("img");
    frame.style.setProperty("--ratio", naturalWidth / naturalHeight);
    large.replaceChildren(frame);
    boxes.hidden = !frame.querySelector("svg");
    about.replaceChildren(...picture.closest("li, .covered").cloneNode(true).children);
    for (const part of about.querySelectorAll(".picture, summary")) part.remove();
    dialog.showModal();
    dialog.scrollTop = about.scrollTop = 0;
    const beyond = large.scrollWidth - large.clientWidth; // on a phone
    large.scrollLeft = beyond / 2;
    large.nextElementSibling.hidden = beyond < 2;
  }

  // Only one copy of each picture is of full size.
  const images = [...document.querySelectorAll(".picture img")];
  const largest = new Map();
  for (const { dataset, src } of images) {
    if (src.length > (largest.get(dataset.number) ?? "").length) largest.set(dataset.number, src);
  }
  for (const image of images) {
    image.src = largest.get(image.dataset.number);
    const picture = image.closest(".picture");
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.ariaHasPopup = "dialog";
    button.append(...picture.children, "Enlarge");
    button.addEventListener("click", () => enlarge(picture));
    picture.append(button);
  }
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
}
