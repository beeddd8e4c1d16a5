const MAX_CODE_ROWS = 24

// Shows `code` in a modal dialog inside `element`, and copies it to the clipboard.
function showCode(element, code) {
  const dialog = document.createElement("dialog")
  dialog.setAttribute("aria-label", "This view in Python")
  dialog.innerHTML = `
    <b></b><textarea readonly wrap="off" aria-label="Python code"></textarea>
    <form method="dialog"><button>Close</button></form>`
  dialog.onclose = () => dialog.remove()
  element.append(dialog)
  const textarea = dialog.querySelector("textarea")
  textarea.value = code
  textarea.rows = Math.min(MAX_CODE_ROWS, code.split("\n").length + 1)
  dialog.showModal()
  textarea.select()
  // navigator.clipboard is unavailable over plain HTTP, as in a classroom.
  const copied = document.execCommand("copy")
  dialog.querySelector("b").textContent = copied
    ? "Copied to the clipboard"
    : "Copy the selected text"
}
