import { keepToken, request, tokenInLink } from "../api.js";
import { h } from "../dom.js";
import { field, form, input } from "../parts/controls.js";
import { fieldError } from "../parts/form-errors.js";
import { code, heading, panel } from "../parts/layout.js";

const wrong = () => fieldError("token", "That is not the token. It is new each time that serve starts.");

// A link may be copied with the words or the quotes that were around it.
function tokenIn(typed) {
  const [link] = typed.match(/#token=[^\s"'“”‘’<>]+/) ?? [];
  return link ? tokenInLink(link) : typed.trim();
}

export function signIn({ again }) {
  async function submit(answers) {
    const token = tokenIn(answers.get("token"));
    if (!/^[ -~]+$/.test(token)) throw wrong(); // No header could carry it.
    await request("GET", "/settings", { token }).catch((error) => {
      throw error.status === 401 ? wrong() : error;
    });
    keepToken(token);
    again();
  }

  const token = input("token", { type: "password", required: true, autofocus: true });
  const hint = ["Paste the link that ", code("feedweir serve"), " printed, or only its token."];
  const content = form(field("Link or token", token, hint), "Sign in", submit);
  return [heading("Sign in"), h("div", { class: "narrow" }, panel(null, content))];
}
