// Opened as a file, the page knows where its saved cases lie, so its commands can name them in full.
const shellQuoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

function ownFolder() {
  if (location.protocol !== "file:" || location.host) return "";
  try {
    return decodeURIComponent(new URL(".", location).pathname);
  } catch {
    return ""; // Its name is not UTF-8.
  }
}

function completePaths() {
  const folder = ownFolder();
  if (!folder) return;
  for (const path of all("[data-path]")) path.textContent = shellQuoted(folder + path.dataset.path);
  for (const note of all(".where-to-run")) note.textContent = "Run from your project's root, where the run started.";
}

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // Pages served over plain HTTP, as CI artifacts often are, have no clipboard API.
    getSelection().selectAllChildren(command);
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}
