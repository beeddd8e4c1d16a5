// A labelled text input. Its value is committed on Enter or on blur.
export function render({ model, el }) {
  el.innerHTML = `
    <fieldset role="none">
      <legend><label for="text"></label><button class="help-toggle" aria-expanded="false">?</button></legend>
      <div class="entry">
        <button class="decrement" tabindex="-1">−</button>
        <input id="text" autocomplete="off" autocapitalize="off" spellcheck="false" aria-describedby="help">
        <button class="increment" tabindex="-1">+</button>
      </div>
    </fieldset>
    <p class="error" role="alert"></p>
    <p id="help" hidden></p>`
  const find = (selector) => el.querySelector(selector)
  const input = find("input")

  function updateView() {
    typeset(find("label"), model.label)
    typeset(find("#help"), model.help)
    find(".error").textContent = model.error
    find(".error").hidden = !model.error
    find(".help-toggle").hidden = !model.help
    find(".help-toggle").setAttribute("aria-label", `About ${model.label}`)
    input.placeholder = model.placeholder
    input.disabled = model.disabled
    input.inputMode = model.is_integer ? "numeric" : "text"
    for (const [selector, verb, step] of [
      [".decrement", "Decrease", -1],
      [".increment", "Increase", 1],
    ]) {
      const onclick = () => model.send_msg(step)
      Object.assign(find(selector), {
        hidden: !model.is_integer,
        disabled: model.disabled,
        onclick,
      })
      find(selector).setAttribute("aria-label", `${verb} ${model.label}`)
    }
  }
  model.on(["label", "help", "placeholder", "error", "disabled"], updateView)
  updateView()

  model.on("value", () => (input.value = model.value))
  input.value = model.value
  input.onchange = () => (model.value = input.value.trim())
  input.onkeydown = (event) => {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key]
    if (!step || !model.is_integer) return
    event.preventDefault()
    model.send_msg(step)
  }
  find(".help-toggle").onclick = () => {
    find(".help-toggle").setAttribute("aria-expanded", !find("#help").toggleAttribute("hidden"))
  }
}
