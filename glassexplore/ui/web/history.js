// Keeps the URL in sync with the app. A change of view adds a history entry; a change of settings
// replaces the current one.
function syncHistory(model) {
  let navigationCount = model.location[0]
  const getViewKey = (query) =>
    ["page", "view"].map((key) => new URLSearchParams(query).get(key)).join()

  function updateUrl(handledCount, query) {
    if (handledCount !== navigationCount) return // stale: it predates the last Back or Forward
    const isNewView =
      history.state?.initialized && getViewKey(query) !== getViewKey(location.search)
    history[isNewView ? "pushState" : "replaceState"]({ initialized: true }, "", `?${query}`)
  }
  model.on("location", () => updateUrl(...model.location))
  history.replaceState(null, "")
  updateUrl(...model.location)

  addEventListener("popstate", () => {
    model.send_msg({ navigation_count: ++navigationCount, query: location.search.slice(1) })
  })
}
