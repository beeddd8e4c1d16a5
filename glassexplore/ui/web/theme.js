// Applies the system's theme, unless the URL or `button` selects one. Material reads `data-theme`.
function syncTheme(model, button) {
  const systemDark = matchMedia("(prefers-color-scheme: dark)")
  const isDark = () => (model.theme ? model.theme === "dark" : systemDark.matches)
  function applyTheme() {
    const root = document.documentElement
    root.dataset.theme = root.style.colorScheme = isDark() ? "dark" : "light"
  }
  button.onclick = () => (model.theme = isDark() ? "default" : "dark")
  systemDark.addEventListener("change", applyTheme)
  model.on("theme", applyTheme)
  applyTheme()
}
