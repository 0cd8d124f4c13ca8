// A table's headings stick to the top of its box. When that goes off the screen, they move down to stay in view.
function keepHeadingsInView() {
  const edge = document.querySelector("nav")?.getBoundingClientRect().bottom ?? 0;
  const heads = [...document.querySelectorAll(".scroll thead")];
  const hidden = heads.map((head) => edge - head.closest(".scroll").getBoundingClientRect().top);
  heads.forEach((head, index) => (head.style.top = `${Math.max(0, Math.min(hidden[index], innerHeight))}px`));
}
addEventListener("scroll", keepHeadingsInView);
