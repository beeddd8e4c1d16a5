// The buttons of the tab Guess. Answers are kept in sessionStorage, so that they survive a reload.
const STORAGE_KEY = "glassexplore guesses"

export function render({ model, el }) {
  function createButton(label, message) {
    const button = Object.assign(document.createElement("button"), { textContent: label })
    button.onclick = () => model.send_msg(message)
    return button
  }
  const ageButtons = model.choices.map((guess) => createButton(guess, { guess }))
  el.append(...ageButtons, createButton("Next glass", { next: true }))
  el.setAttribute("role", "group")
  el.setAttribute("aria-label", "Your guess of its age")

  function showGuess() {
    for (const button of ageButtons) {
      button.setAttribute("aria-pressed", button.textContent === model.guess)
      button.setAttribute("aria-disabled", model.guess !== "?") // "disabled" would lose the focus
    }
  }
  model.on("guess", showGuess)
  showGuess()

  const storedAnswers = sessionStorage.getItem(STORAGE_KEY)
  if (storedAnswers) model.send_msg({ stored_answers: storedAnswers })
  model.on("answers", () => sessionStorage.setItem(STORAGE_KEY, model.answers))
}
