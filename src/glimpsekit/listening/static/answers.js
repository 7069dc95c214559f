// The controls that take an answer. Each gives {nodes, onKey, focus}, and calls `submit` with a
// list of texts.

import { button, element } from "./elements.js";

export function typedAnswer(mostCharacters, submit) {
  const field = element("input", { maxLength: mostCharacters, autocomplete: "off", spellcheck: false });
  field.setAttribute("autocapitalize", "none");
  field.setAttribute("autocorrect", "off");
  const form = element(
    "form",
    {},
    element("label", {}, "Type the words, or leave this empty if you heard none", field),
    element("button", { className: "main" }, "Confirm"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    submit([field.value]);
  };
  return { nodes: [form], onKey() {}, focus: () => field.focus() };
}

// One slot is answered by a single press. Several are filled in any order and then confirmed.
export function choiceAnswer(slots, submit) {
  const alone = slots.length === 1;
  const chosen = slots.map(() => null);
  const confirm = button("Confirm", () => submit(chosen), "main");
  let typed = "";

  function choose(slot, choice) {
    typed = "";
    chosen[slot] = choice;
    buttons[slot].forEach((one) => one.setAttribute("aria-pressed", one.textContent === choice));
    confirm.disabled = chosen.includes(null);
    if (confirm.disabled) return;
    if (alone) submit(chosen);
    else confirm.focus();
  }

  // Typing picks a choice as soon as only one fits. Where "s" may yet become "sh", it takes the
  // focus, so that Enter picks it.
  function type(character) {
    const slot = chosen.indexOf(null);
    if (slot < 0) return;
    const fitting = (start) =>
      buttons[slot].filter((one) => one.textContent.toLowerCase().startsWith(start));
    typed = fitting(typed + character).length ? typed + character : character;
    const fits = fitting(typed);
    if (fits.length === 1) choose(slot, fits[0].textContent);
    else (fits.find((one) => one.textContent.length === typed.length) ?? fits[0])?.focus();
  }

  function onKey(event) {
    if (event.key === "Backspace") {
      choose(Math.max(0, chosen.findLastIndex((choice) => choice !== null)), null);
    } else if (event.key.length === 1 && event.key !== " ") {
      event.preventDefault();
      type(event.key.toLowerCase());
    }
  }

  const buttons = slots.map((choices, slot) =>
    choices.map((choice) => button(choice, () => choose(slot, choice))),
  );
  const groups = slots.map((choices, slot) => {
    const group = element("div", { className: "choices" }, ...buttons[slot]);
    group.classList.toggle("wide", choices.some((choice) => choice.length > 3));
    group.classList.toggle("alone", alone);
    group.setAttribute("role", "group");
    const name = `Answer ${slot + 1} of ${slots.length}`;
    group.setAttribute("aria-label", name);
    if (!alone) group.prepend(element("span", {}, name));
    return group;
  });
  confirm.disabled = true;
  const keys = alone ? "You can also type your answer." : "You can also type: Backspace undoes, Enter confirms.";
  const hint = element("p", { className: "hint" }, keys);
  return { nodes: alone ? [...groups, hint] : [...groups, confirm, hint], onKey, focus() {} };
}
