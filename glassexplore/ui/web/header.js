// The app's header: page tabs, theme toggle and connection warning.
export function render({ model, el, view }) {
  el.innerHTML = `
    <a href="?">glassexplore</a>
    <div class="pages"></div>
    <button class="theme" aria-label="Toggle theme" title="Light or dark">
      <svg viewBox="0 0 20 20" fill="currentColor">
        <circle cx="10" cy="10" r="8" fill="none" stroke="currentColor" stroke-width="2" />
        <path d="M10 2a8 8 0 0 1 0 16z" />
      </svg>
    </button>
    <div class="connection-warning" role="alert" hidden>
      The connection to the server is lost. This view comes back as soon as it answers.
    </div>`
  el.querySelector(".pages").append(model.get_child("pages"))
  syncTheme(model, el.querySelector(".theme"))
  syncHistory(model)
  watchConnection(model, view.model.document, el.querySelector(".connection-warning"))
}
