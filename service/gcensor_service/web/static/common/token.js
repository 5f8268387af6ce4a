// The token: asked for when the service wants one, and kept for this tab only.

import { h } from "./dom.js";
import { field } from "./parts.js";

const KEY = "gcensor.token";
let asking = null;
let button = null;

export const token = () => sessionStorage.getItem(KEY);

/** Resolves to whether one was given. Requests that fail together share one question. */
export function askForToken(reason) {
  asking ??= new Promise((resolve) => {
    const input = h("input", { type: "password", required: true, pattern: " *[!-~]+ *" });
    input.autocomplete = "off";
    const end = (given) => {
      dialog.close();
      dialog.remove();
      asking = null;
      button.hidden = !token();
      resolve(given);
    };
    const keep = (event) => {
      event.preventDefault();
      sessionStorage.setItem(KEY, input.value.trim());
      end(true);
    };
    const forget = () => {
      sessionStorage.removeItem(KEY);
      location.reload();
    };
    const hint = "The service's GCENSOR_TOKEN, or GCENSOR_READ_TOKEN to look and explain only.";
    const dialog = h("dialog", { "aria-label": "Token", oncancel: () => end(false) },
      h("form.stack", { onsubmit: keep },
        h("h2", reason),
        field("Token", input, `${hint} It is kept until you close this tab.`),
        h("div.row",
          h("button.primary", "Continue"),
          h("button", { type: "button", onclick: () => end(false) }, "Cancel"),
          token() && h("button.plain", { type: "button", onclick: forget }, "Forget my token"),
        ),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}

export function offerTokenButton(element) {
  button = element;
  button.hidden = !token();
  button.addEventListener("click", () => askForToken("Use another token"));
}
