// Shows `warning` while the server does not respond. The URL holds the whole view, so reloading the
// page restores it once the server is reachable again.
const PING_INTERVAL_MS = 4000,
  RETRY_INTERVAL_MS = 1000
const MAX_MISSED_PINGS = 3 // a server that is merely busy responds sooner

function watchConnection(model, bokehDocument, warning) {
  // A network outage does not close the socket, so only a missing reply reveals it.
  let missedPings = 0
  const pingTimer = setInterval(() => {
    if (document.hidden) return
    warning.hidden = missedPings++ < MAX_MISSED_PINGS
    model.send_msg("ping")
  }, PING_INTERVAL_MS)
  model.on("msg:custom", () => {
    missedPings = 0
    warning.hidden = true
  })

  async function reloadWhenReachable() {
    // Request a script, since each request of the page would start a session.
    const options = {
      method: "HEAD",
      cache: "no-store",
      signal: AbortSignal.timeout(PING_INTERVAL_MS),
    }
    const response = await fetch("static/js/bokeh.min.js", options).catch(() => null)
    if (response?.ok) location.reload()
    else setTimeout(reloadWhenReachable, RETRY_INTERVAL_MS)
  }
  bokehDocument.on_event("connection_lost", () => {
    clearInterval(pingTimer)
    warning.hidden = false
    setTimeout(reloadWhenReachable, RETRY_INTERVAL_MS)
  })
}
