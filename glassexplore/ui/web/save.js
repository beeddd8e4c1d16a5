const OBJECT_URL_LIFETIME_MS = 10_000

// Downloads the bytes `data` as a file called `name`.
function saveFile({ name, data }) {
  const link = document.createElement("a")
  link.href = URL.createObjectURL(new Blob([data]))
  link.download = name
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), OBJECT_URL_LIFETIME_MS)
}
