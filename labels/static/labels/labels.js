// Brings the flagged row to the middle of its pane, and leaves the page where it is.
"use strict";

const here = document.querySelector(".beside #here");
if (here) {
  const pane = here.closest(".beside");
  pane.scrollTop = here.offsetTop - Math.max(pane.clientHeight - here.offsetHeight, 0) / 2;
}
