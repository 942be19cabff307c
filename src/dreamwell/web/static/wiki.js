// A click on a quote follows the link beside it. Selecting its words does not, and code is left for copying.
"use strict";

document.addEventListener("click", (event) => {
  const quote = event.target.closest(".quoted > blockquote");
  if (!quote || event.target.closest("a") || !getSelection().isCollapsed) return;
  const link = quote.parentElement.querySelector("figcaption a");
  link?.focus({ preventScroll: true });
  link?.click();
});
