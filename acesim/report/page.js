// The page holds each figure once, as SVG. Its PNG is drawn from that when it is asked for.
const DOTS_PER_INCH = 300;

function asPng(shown) {
  const canvas = document.createElement("canvas");
  canvas.width = Math.round((shown.naturalWidth * DOTS_PER_INCH) / 96);
  canvas.height = Math.round((shown.naturalHeight * DOTS_PER_INCH) / 96);
  canvas.getContext("2d").drawImage(shown, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/png");
}

for (const downloads of document.querySelectorAll("figure .downloads")) {
  downloads.hidden = false;
  for (const button of downloads.children) {
    button.onclick = () => {
      const shown = downloads.closest("figure").querySelector("img");
      const kind = button.textContent.toLowerCase();
      const link = document.createElement("a");
      link.href = kind === "svg" ? shown.src : asPng(shown);
      link.download = `${downloads.dataset.file}.${kind}`;
      link.click();
    };
  }
}
