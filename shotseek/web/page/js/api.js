// The HTTP API. A refusal is thrown as an Error with the server's sentence.

import { $ } from "./dom.js";

export const url = (route, parameters = {}) => `api/${route}?${new URLSearchParams(parameters)}`;

let signingIn = null;

function signIn() {
  const dialog = $("#sign-in");
  const [input, wrong] = [dialog.querySelector(".field input"), dialog.querySelector(".error")];
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.querySelector("form").onsubmit = async (event) => {
      event.preventDefault();
      // A header can hold only ASCII, which is all that a token has.
      const headers = { authorization: `Bearer ${input.value.trim().replace(/[^!-~]/g, " ")}` };
      wrong.hidden = (await fetch(url("session"), { method: "POST", headers })).ok;
      if (!wrong.hidden) return input.select();
      [input.value, signingIn] = ["", null];
      dialog.close();
      resolve();
    };
  });
}

export async function request(route, parameters, options = {}) {
  const response = await fetch(url(route, parameters), options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer.");
  });
  if (response.status === 401) {
    await (signingIn ??= signIn());
    return request(route, parameters, options);
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server answered with error ${response.status}.`);
}

export const get = async (...what) => (await request(...what)).json();
